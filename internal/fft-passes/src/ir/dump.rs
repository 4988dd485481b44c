//! A kernel as text, for whoever debugs the generator.

use std::fmt;

use super::kernel::{Access, Action, Kernel, Memory, Type};

/// A line for the launch, and one for each operation, such as `v9: real = load Input[+2] × 2 v4 if v7`.
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { blocks, threads, cluster, shared_bytes, precision, .. } = self;
        writeln!(
            f,
            "{blocks} blocks of {threads} threads, {cluster} a cluster, {shared_bytes} shared bytes, {precision}"
        )?;
        for (reg, op) in self.ops.iter().enumerate().filter(|(_, op)| op.action != Action::Nothing) {
            match op.ty {
                Type::None => Ok(()),
                Type::Truth => write!(f, "v{reg}: truth = "),
                Type::Real => write!(f, "v{reg}: real = "),
                Type::Int([least, most]) => write!(f, "v{reg}: {least}..={most} = "),
            }?;
            match &op.action {
                Action::Constant(bits) => write!(f, "{:?}", f64::from_bits(*bits)),
                Action::Load(access) => write!(f, "load {access}"),
                Action::Store(access) => write!(f, "store {access}"),
                Action::Prefetch(access) => write!(f, "prefetch {access}"),
                Action::Discard(access) => write!(f, "discard {access}"),
                other => f.write_str(&format!("{other:?}").to_lowercase()),
            }?;
            op.inputs.iter().try_for_each(|input| write!(f, " v{input}"))?;
            op.guard.iter().try_for_each(|guard| write!(f, " if v{guard}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.memory {
            Memory::Global(buffer) => write!(f, "{buffer:?}"),
            other => write!(f, "{other:?}"),
        }?;
        write!(f, "[{:+}] × {}", self.offset, self.reals)
    }
}
