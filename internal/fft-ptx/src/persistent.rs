//! Joins the passes of a group in one persistent kernel, in which each finds the last one's results in the L2 cache.
//!
//! Its blocks draw *tickets* from a counter until none is left. A ticket stands for one block of one pass, or for a few small
//! ones side by side. Tickets come in rounds, and a round has a slab of each pass, some slabs behind that of the pass before.
//! A ticket waits until that pass has counted all its tickets of the slab as done. Those are earlier, so running blocks hold
//! them, and the kernel ends however few blocks are resident.

use std::collections::HashSet;
use std::fmt::{Display, Write};

use fft_target::heuristics::{TICKET_BYTES, persistent_seats};

use crate::division::{quotient, remainder};
use crate::error::{Error, Result};
use crate::module::{Function, Item, Module, words};
use crate::parse::statements;
use crate::statement::Statement;

/// The parameter of a pass that the counters' address replaces.
const FIRST_BLOCK: &str = ".param .u32 first_block";
/// The registers of a pass with the addresses of the input, the output and the scratch.
const DATA_BUFFERS: [&str; 3] = ["%buffer0", "%buffer1", "%buffer2"];
/// Not `bar.sync`, since idle warps wait at another instruction.
const BARRIER: &str = "barrier.sync 0;";
/// The first thread draws the next ticket, unless it has one. That happens just before a pass's stores, which hide the wait.
/// A ticket that was drawn earlier would lie idle, and hold up those that wait for it.
const DRAW: &str = "@%must_draw atom.relaxed.gpu.global.add.u32 %ahead, [%counters], 1; setp.ne.u32 %must_draw, 0, 0;";

/// One of the passes. It has no cluster.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// Its module, with any callbacks spliced in.
    pub ptx: &'a str,
    /// The most blocks of its grid.
    pub blocks: usize,
    /// The blocks of each slab but the last.
    pub slab_blocks: usize,
    /// Whether its last blocks have the first slab.
    pub backwards: bool,
    /// The threads of its block, which are whole warps.
    pub threads: usize,
    /// The shared memory of its block.
    pub shared_bytes: usize,
}

/// A persistent kernel. It has the passes' parameters, but takes the address of its counters for their first block. Its
/// [`sizes`](Self::sizes) follow them.
#[derive(Clone, Debug)]
pub struct Persistent {
    /// Its module.
    pub ptx: String,
    /// The threads of a block.
    pub threads: usize,
    /// The shared memory of a block.
    pub shared_bytes: usize,
    /// How many `u32` counters it needs. They must be zero when it starts.
    pub counters: usize,
    slab_blocks: usize,
    /// The tickets of a round.
    round: usize,
    /// The rounds before the last pass starts.
    lead: usize,
}

/// How a ticket seats a pass's blocks.
struct Seats {
    /// The blocks side by side.
    blocks: usize,
    /// The bytes between their shares of shared memory.
    bytes: usize,
    /// The tickets of a slab.
    tickets: usize,
}

impl Persistent {
    /// Each pass runs `lag` slabs behind the one before. A block takes at most `shared_limit` bytes, which must leave each
    /// pass room for a ticket.
    pub fn new(members: &[Member], lag: usize, shared_limit: usize) -> Result<Self> {
        let threads = members.iter().map(|member| member.threads).max().unwrap_or(0);
        let seat = |member: &Member| {
            let bytes = member.shared_bytes.next_multiple_of(TICKET_BYTES);
            let blocks = persistent_seats(member.threads, bytes, threads, shared_limit);
            Seats { blocks, bytes, tickets: member.slab_blocks.div_ceil(blocks) }
        };
        let seats = Vec::from_iter(members.iter().map(seat));
        let ticket_place = seats.iter().map(|seats| seats.blocks * seats.bytes).max().unwrap_or(0);
        let slabs = members[0].blocks.div_ceil(members[0].slab_blocks);
        let round: usize = seats.iter().map(|seats| seats.tickets).sum();

        let mut module = Module::default();
        let mut entries = Vec::new();
        for member in members {
            let mut own = Module::parse(member.ptx)?;
            entries.push(own.take_entry()?);
            own.items.retain(|item| !module.items.contains(item));
            module.items.extend(own.items);
        }
        let directives = entries.iter().flat_map(|entry| &entry.directives);
        let registers = directives.filter_map(|text| text.strip_prefix(".maxnreg ")?.parse::<usize>().ok()).max();

        let mut body = statements(&next_ticket(ticket_place, round));
        let mut kernel = Function { body: Vec::new(), ..entries[0].clone() };
        let mut first_ticket = 0;
        for (number, (member, entry)) in members.iter().zip(entries).enumerate() {
            let own = &seats[number];
            let place = Place { is_first: number == 0, is_last: number + 1 == members.len() };
            let mut text = format!(
                "setp.ge.u32 %is_so, %place, {end}; @%is_so bra.uni $L__after_{number};
                sub.u32 %slab, %round, {behind}; ld.param.u32 %size, [slabs];
                setp.ge.u32 %is_so, %slab, %size; @%is_so bra.uni $L__draw;",
                end = first_ticket + own.tickets,
                behind = number * lag,
            );
            if !place.is_first {
                text += &wait(number, 1 + (number - 1) * slabs, seats[number - 1].tickets);
            }
            if !place.is_last {
                let _ = write!(text, "add.u32 %counter, %slab, {};", 1 + number * slabs);
            }
            text += &seat_threads(number, member, own, first_ticket, threads);
            body.extend(statements(&text));
            let (code, barriers) = adapt(entry, place)?;
            body.extend([Statement::OPEN].into_iter().chain(code).chain([Statement::CLOSE]));
            let idle = BARRIER.repeat(barriers);
            body.extend(statements(&format!(
                "bra $L__draw; $L__idle_{number}: {idle} bra $L__draw; $L__after_{number}:"
            )));
            first_ticket += own.tickets;
        }
        body.extend(statements("$L__end: ret;"));

        let first_block = kernel.parameters.iter_mut().find(|parameter| *parameter == FIRST_BLOCK);
        *first_block.ok_or_else(|| Error::missing("a pass's first block"))? = ".param .u64 counters".into();
        let sizes = ["tickets".into(), "slabs".into()].into_iter().chain((0..members.len()).map(blocks_parameter));
        kernel.parameters.extend(sizes.map(|name: String| format!(".param .u32 {name}").into()));
        kernel.directives = vec![format!(".maxntid {threads}, 1, 1"), ".minnctapersm 1".into()];
        kernel.directives.extend(registers.map(|registers| format!(".maxnreg {registers}")));
        module.items.push(Item::Function(Function { body, ..kernel }));
        let counters = 1 + slabs * (members.len() - 1);
        Ok(Self {
            ptx: module.to_string(),
            threads,
            shared_bytes: ticket_place + TICKET_BYTES,
            counters,
            slab_blocks: members[0].slab_blocks,
            round,
            lead: lag * (members.len() - 1),
        })
    }

    /// Its last parameters, for a launch that needs so many blocks of each pass.
    pub fn sizes(&self, blocks: &[usize]) -> Vec<u32> {
        let slabs = blocks[0].div_ceil(self.slab_blocks);
        [self.round * (slabs + self.lead), slabs].iter().chain(blocks).map(|&size| size as u32).collect()
    }
}

fn blocks_parameter(pass: usize) -> String {
    format!("blocks_{pass}")
}

/// The start of the loop. It counts the last ticket as done in `%counter`, unless that is zero, and finds the next one's round
/// and its place there.
fn next_ticket(ticket_place: usize, round: usize) -> String {
    format!(
        ".reg .pred %is_so, %is_first, %must_draw; .reg .b64 %counters, %counted;
        .reg .b32 %ticket, %ahead, %size, %round, %place, %slab, %counter, %own_thread, %own_block, %own_cells;
        ld.param.u64 %counters, [counters]; cvta.to.global.u64 %counters, %counters;
        mov.u32 %own_thread, %tid.x; setp.eq.u32 %is_first, %own_thread, 0;
        mov.u32 %counter, 0; mov.u32 %ahead, 0; mov.pred %must_draw, %is_first;
        $L__draw: {DRAW} mov.pred %must_draw, %is_first; {BARRIER}
        @%is_first st.shared.u32 [cells+{ticket_place}], %ahead; {BARRIER}
        ld.shared.u32 %ticket, [cells+{ticket_place}]; shfl.sync.idx.b32 %ticket, %ticket, 0, 31, -1;
        setp.ne.and.u32 %is_so, %counter, 0, %is_first; mad.wide.u32 %counted, %counter, 4, %counters;
        @%is_so red.release.gpu.global.add.u32 [%counted], 1; mov.u32 %counter, 0;
        ld.param.u32 %size, [tickets]; setp.ge.u32 %is_so, %ticket, %size; @%is_so bra.uni $L__end;
        {}; {};",
        quotient("%round", "%ticket", round as u64, 32),
        remainder("%place", "%ticket", round as u64, 32),
    )
}

/// Waits until the slab's counter, among those from `first_counter` on, has reached `tickets`.
fn wait(number: usize, first_counter: usize, tickets: usize) -> String {
    format!(
        "{{ .reg .b32 %done; .reg .b64 %awaited; mad.wide.u32 %awaited, %slab, 4, %counters;
        $L__wait_{number}: ld.acquire.gpu.global.u32 %done, [%awaited+{offset}];
        setp.ge.u32 %is_so, %done, {tickets}; vote.sync.all.pred %is_so, %is_so, -1; @%is_so bra.uni $L__ready_{number};
        nanosleep.u32 200; bra.uni $L__wait_{number}; $L__ready_{number}: }}",
        offset = 4 * first_counter
    )
}

/// Finds what stands for the pass's thread, block and shared memory, and sends a warp that has none to idle.
///
/// The ticket's top bit is zero. Adding it keeps the compiler from moving all that follows from the thread's number out of
/// the loop, where it would take each pass's registers at once.
fn seat_threads(number: usize, member: &Member, seats: &Seats, first_ticket: usize, block_threads: usize) -> String {
    let &Member { blocks, slab_blocks, backwards, threads, .. } = member;
    let idle_from = |register: &str, end: &dyn Display| {
        format!("setp.ge.u32 %is_so, {register}, {end}; @%is_so bra $L__idle_{number};")
    };
    let mut text = String::from(
        "{ .reg .b32 %seat; shr.u32 %seat, %ticket, 31; mov.u32 %own_thread, %tid.x; add.u32 %own_thread, %own_thread, %seat;
        mov.u32 %seat, 0;",
    );
    if threads < block_threads {
        let _ = write!(
            text,
            "{}; shfl.sync.idx.b32 %seat, %seat, 0, 31, -1; mad.lo.s32 %own_thread, %seat, -{threads}, %own_thread; {}",
            quotient("%seat", "%own_thread", threads as u64, 32),
            idle_from("%seat", &seats.blocks)
        );
    }
    let _ = write!(
        text,
        "mov.u32 %own_cells, cells; mad.lo.u32 %own_cells, %seat, {}, %own_cells;
        sub.u32 %own_block, %place, {first_ticket}; mad.lo.u32 %own_block, %own_block, {}, %seat; }} {}
        mad.lo.u32 %own_block, %slab, {slab_blocks}, %own_block; ld.param.u32 %size, [{}]; {}",
        seats.bytes,
        seats.blocks,
        idle_from("%own_block", &slab_blocks),
        blocks_parameter(number),
        idle_from("%own_block", &"%size"),
    );
    text.extend(backwards.then(|| format!("sub.u32 %own_block, {}, %own_block;", blocks - 1)));
    text
}

/// A pass's place in its group.
#[derive(Clone, Copy)]
struct Place {
    is_first: bool,
    is_last: bool,
}

/// The pass's code as a part of the loop, and the number of the block's barriers in it.
fn adapt(mut entry: Function, place: Place) -> Result<(Vec<Statement>, usize)> {
    // The registers that have an address in the data.
    let mut data = HashSet::from(DATA_BUFFERS.map(String::from));
    let mut barriers = 0;
    let mut seated = 0;
    let mut has_drawn = false;
    // The group's input and its results stream through the cache. What lies between its passes stays there, and out of L1.
    let hint = |streams: bool| if streams { ".cs" } else { ".cg" };
    entry.replace(|statement| {
        let opcode = statement.opcode();
        let (result, rest) = statement.first_operand_and_rest();
        let stand_in = match rest.trim() {
            "%tid.x" => Some("%own_thread"),
            "%ctaid.x" => Some("%own_block"),
            "cells" => Some("%own_cells"),
            "[first_block]" => Some("0"),
            _ => None,
        };
        if let Some(stand_in) = stand_in {
            seated += 1;
            return Some(vec![statement.replaced(&format!("mov.u32 {result}, {stand_in}"))]);
        }
        if opcode == "ret" {
            return Some(Vec::new());
        }
        if statement.name() == "bar" && opcode != "bar.warp.sync" {
            barriers += 1;
            return Some(statements(BARRIER));
        }
        if !words(statement.operand_text()).any(|word| data.contains(word)) {
            return None;
        }
        let mut code = Vec::new();
        let hinted = if let Some(shape) = opcode.strip_prefix("ld.global") {
            format!("ld.global{}{}", hint(place.is_first), shape.trim_start_matches(".nc"))
        } else if let Some(shape) = opcode.strip_prefix("st.global") {
            if !std::mem::replace(&mut has_drawn, true) {
                code = statements(DRAW);
            }
            format!("st.global{}{}", hint(place.is_last), shape.trim_start_matches(".L1::no_allocate"))
        } else {
            data.extend(statement.has_result().then(|| result.to_owned()));
            return None;
        };
        code.push(statement.replaced(&format!("{hinted} {}", statement.operand_text())));
        Some(code)
    });
    if seated < 3 {
        return Err(Error::missing("a pass's block or its shared memory"));
    }
    Ok((entry.body, barriers))
}
