//! Fits a kernel's PTX to one kind of launch, before the driver compiles it.
//!
//! The PTX has code for every view, under tests of *launch constants*: specialization constants that are zero as built.
//! The driver's compiler folds them, so a launch pays only for what it uses.

use std::borrow::Cow;

use crate::error::{Error, Result};
use crate::header::Header;
use crate::hole::{self, Hole};
use crate::module::{Function, Module};
use crate::statement::Statement;

/// What a launch changes. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Specialization {
    /// Each launch constant's number and its value. One that the kernel never reads is not in the PTX.
    pub constants: Vec<(usize, u32)>,
    /// Launch bounds that replace the entry's own.
    pub bounds: Option<LaunchBounds>,
    /// Whether a warp's barriers wait for the whole block, as they must when a row's threads are in several warps.
    pub widens_barriers: bool,
    /// Whether vector stores take no room in L1.
    pub uncached_stores: bool,
    /// The card's architecture, which brings in those of the optional instructions that it has.
    pub sm: Option<usize>,
    /// Whether a [`Hole::ClusterArrival`] fences only shared memory, which needs PTX 8.6. A fence of all memory waits for
    /// the block's global stores, and takes up to a tenth of a cluster's time.
    pub restricts_fences: bool,
    /// Whether the entry starts by waiting for the kernel before it, so that it may be launched while that one ends. This is
    /// CUDA's programmatic dependent launch, from sm_90.
    pub starts_early: bool,
}

/// What the driver's compiler may assume of a block, and spend on a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaunchBounds {
    /// The most threads in a block.
    pub threads: usize,
    /// The most registers of a thread, if there is a limit.
    pub registers: Option<usize>,
    /// The blocks that start together in a cluster, if the entry has none of its own and is to get one.
    pub cluster: Option<usize>,
}

impl Specialization {
    /// The module with these changes.
    pub fn apply<'a>(&self, ptx: &'a str) -> Result<Cow<'a, str>> {
        if *self == Self::default() {
            return Ok(ptx.into());
        }
        let mut module = Module::parse(ptx)?;
        for statement in module.functions_mut().flat_map(|function| &mut function.body) {
            if let Some(changed) = self.change(statement)? {
                *statement = changed;
            }
        }
        if self.restricts_fences {
            module.functions_mut().try_for_each(restrict_fences)?;
        }
        if let Some(bounds) = self.bounds {
            bounds.replace_those_of(entry_of(&mut module)?)?;
        }
        if self.starts_early {
            entry_of(&mut module)?.body.insert(0, Statement::instruction("griddepcontrol.wait"));
        }
        Ok(module.to_string().into())
    }

    fn change<'a>(&self, statement: &Statement<'a>) -> Result<Option<Statement<'a>>> {
        if let Some(number) = hole::launch_constant(statement)? {
            let stated = self.constants.iter().find(|&&(stated, _)| stated == number);
            return Ok(stated.map(|&(_, value)| hole::set_launch_constant(number, value)));
        }
        if let Some((instruction, sm)) = hole::optional_instruction(&statement.text).zip(self.sm) {
            let is_supported = Header::of(&[instruction.opcode()].into()).suits(sm);
            return Ok(is_supported.then_some(instruction));
        }
        let opcode = statement.opcode();
        if self.widens_barriers && opcode == "bar.warp.sync" {
            return Ok(Some(statement.replaced("bar.sync 0")));
        }
        // `.nc` promises that nothing writes there while the kernel runs, so such a load could be moved before the wait.
        if self.starts_early && statement.name() == "ld" && opcode.contains(".nc.") {
            let coherent = opcode.replace(".nc.", ".");
            return Ok(Some(statement.replaced(&format!("{coherent} {}", statement.operand_text()))));
        }
        // A store that has a hint of the user's does not start so.
        let shape = opcode.strip_prefix("st.global").filter(|shape| self.uncached_stores && is_vector(shape));
        Ok(shape
            .map(|shape| statement.replaced(&format!("st.global.L1::no_allocate{shape} {}", statement.operand_text()))))
    }
}

fn entry_of<'m, 'a>(module: &'m mut Module<'a>) -> Result<&'m mut Function<'a>> {
    module.functions_mut().find(|function| function.is_entry()).ok_or_else(|| Error::missing("an entry"))
}

fn restrict_fences(function: &mut Function) -> Result<()> {
    let mut statements = function.body.iter_mut();
    while let Some(hole) = statements.find(|statement| Hole::ClusterArrival.is_at(statement)) {
        let arrival = statements.next().filter(|next| next.text == "barrier.cluster.arrive.release");
        let arrival = arrival.ok_or_else(|| Error::missing("a cluster's arrival after its hole"))?;
        *hole = Statement::instruction("fence.release.sync_restrict::shared::cta.cluster");
        *arrival = Statement::instruction("barrier.cluster.arrive.relaxed");
    }
    Ok(())
}

fn is_vector(modifiers: &str) -> bool {
    modifiers.starts_with(".v2.") || modifiers.starts_with(".v4.")
}

impl LaunchBounds {
    fn replace_those_of(self, entry: &mut Function) -> Result<()> {
        entry.directives.retain(|directive| !directive.starts_with(".maxnreg"));
        let threads = entry.directives.iter_mut().find(|directive| directive.starts_with(".maxntid"));
        *threads.ok_or_else(|| Error::missing("the entry's `.maxntid`"))? = format!(".maxntid {}, 1, 1", self.threads);
        entry.directives.extend(self.registers.map(|registers| format!(".maxnreg {registers}")));
        entry.directives.extend(self.cluster.map(|blocks| format!(".reqnctapercluster {blocks}, 1, 1")));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &str = ".version 8.0\n.target sm_75\n.address_size 64\n.entry k(\n\t\n)\n.maxntid 128, 1, 1\n.maxnreg 96\n{\n\
        \tmov.u32 %launch_constant_2, 0;\n\tmov.u32 %launch_constant_21, 0;\n\t@%p1 bar.warp.sync \t-1;\n\
        \tst.global.v2.b32 [a], b;\n\tst.global.cs.v2.b32 [a], b;\n}\n";

    #[test]
    fn each_field_changes_only_its_own_text() {
        let nothing = Specialization::default;
        let bounds = |registers| Some(LaunchBounds { threads: 256, registers, cluster: None });
        for (specialization, old, new) in [
            (Specialization { constants: vec![(2, 9), (3, 1)], ..nothing() }, "_2, 0", "_2, 9"),
            (Specialization { widens_barriers: true, ..nothing() }, "bar.warp.sync \t-1", "bar.sync 0"),
            (Specialization { uncached_stores: true, ..nothing() }, "global.v2", "global.L1::no_allocate.v2"),
            (Specialization { bounds: bounds(None), ..nothing() }, "128, 1, 1\n.maxnreg 96", "256, 1, 1"),
            (
                Specialization { bounds: bounds(Some(168)), ..nothing() },
                "128, 1, 1\n.maxnreg 96",
                "256, 1, 1\n.maxnreg 168",
            ),
        ] {
            assert_eq!(specialization.apply(PTX).unwrap(), PTX.replace(old, new));
        }
    }

    #[test]
    fn a_card_gets_only_the_instructions_that_it_has() {
        let [old, new] = ["mma.m16n8k8.f16 a, b", "mma.m16n8k8.tf32 a, b"];
        let ptx = format!(".entry k() {{\n// if supported: {old}\n// if supported: {new}\n}}");
        for (sm, target, expected) in [(75, "sm_75", [true, false]), (90, "sm_80", [true, true])] {
            let text = Specialization { sm: Some(sm), ..Specialization::default() }.apply(&ptx).unwrap();
            assert_eq!([old, new].map(|instruction| text.contains(&format!("\t{instruction};"))), expected);
            assert!(text.contains(target), "{text}");
        }
    }

    #[test]
    fn only_an_arrival_at_a_hole_loses_its_fence_of_all_memory() {
        let restricted = Specialization { restricts_fences: true, ..Specialization::default() };
        let module = |body: &str| format!(".entry k() {{\n{body}\nbarrier.cluster.arrive.release; }}");
        let text =
            restricted.apply(&module("// cluster arrival\nbarrier.cluster.arrive.release;")).unwrap().into_owned();
        let body = "\tfence.release.sync_restrict::shared::cta.cluster;\n\tbarrier.cluster.arrive.relaxed;\n\
            \tbarrier.cluster.arrive.release;\n";
        assert!(text.starts_with(".version 8.6\n.target sm_90\n") && text.contains(body), "{text}");

        let error = restricted.apply(&module("// cluster arrival\nbar.sync 0;")).unwrap_err();
        assert_eq!(error.to_string(), "the PTX lacks a cluster's arrival after its hole");
    }

    #[test]
    fn a_kernel_that_starts_early_reads_nothing_before_its_wait() {
        let ptx = ".entry k() { @%p1 ld.global.nc.v2.f32 {a, b}, [c]; ld.global.cs.nc.f32 a, [c]; }";
        let text = Specialization { starts_early: true, ..Specialization::default() }.apply(ptx).unwrap();
        let body = "{\n\tgriddepcontrol.wait;\n\t@%p1 ld.global.v2.f32 {a, b}, [c];\n\tld.global.cs.f32 a, [c];\n}";
        assert!(text.contains(".target sm_90") && text.contains(body), "{text}");
    }

    #[test]
    fn a_cluster_raises_the_target() {
        let bounds = Some(LaunchBounds { threads: 128, registers: Some(96), cluster: Some(4) });
        let expected = PTX.replace("sm_75", "sm_90").replace("96\n", "96\n.reqnctapercluster 4, 1, 1\n");
        assert_eq!(Specialization { bounds, ..Specialization::default() }.apply(PTX).unwrap(), expected);
    }

    #[test]
    fn the_compilers_header_is_not_kept() {
        let uncached = Specialization { uncached_stores: true, ..Specialization::default() };
        for version in ["6.3", "7.0", "9.1"] {
            assert!(uncached.apply(&PTX.replace("8.0", version)).unwrap().starts_with(".version 8.0\n"));
        }
    }

    #[test]
    fn what_is_not_as_expected_is_an_error() {
        let bounds = Some(LaunchBounds { threads: 32, registers: None, cluster: None });
        let error = |old, new| {
            let specialization = Specialization { bounds, ..Specialization::default() };
            specialization.apply(&PTX.replace(old, new)).unwrap_err().to_string()
        };
        assert_eq!(error(".maxntid", ".reqntid"), "the PTX lacks the entry's `.maxntid`");
        assert_eq!(error("_2, 0", "_2, 0x0"), "the PTX cannot be read at `mov.u32 %launch_constant_2, 0x0`");
    }
}
