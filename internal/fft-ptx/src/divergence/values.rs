//! Which of a function's values vary between threads. A register that varies anywhere counts as varying everywhere, and
//! a thread's whole stack as one value.

use std::collections::HashMap;

use crate::module::{Function, is_symbol, words};
use crate::statement::{Kind, Statement};

/// The starts of the special registers that differ between a block's threads, or between two reads.
const OWN_REGISTERS: [&str; 6] = ["%tid", "%laneid", "%lanemask", "%warpid", "%clock", "%globaltimer"];

/// A value that always varies.
const OWN: usize = 0;
const STACK: usize = 1;

/// The values of one statement.
#[derive(Default)]
struct Uses {
    guard: Option<usize>,
    /// With the guard.
    read: Vec<usize>,
    written: Vec<usize>,
}

pub(super) struct Values {
    statements: Vec<Uses>,
    /// For each value, the positions of the statements that read it.
    readers: Vec<Vec<usize>>,
    varies: Vec<bool>,
}

impl Values {
    pub fn new(function: &Function) -> Self {
        let mut names = Names::new(function);
        let statements = Vec::from_iter(function.body.iter().map(|statement| names.uses(statement)));
        let mut readers = vec![Vec::new(); names.count];
        for (position, uses) in statements.iter().enumerate() {
            uses.read.iter().for_each(|&value| readers[value].push(position));
        }
        let mut values = Self { statements, readers, varies: vec![false; names.count] };
        values.spread(vec![OWN]);
        values
    }

    pub fn reads_varying(&self, position: usize) -> bool {
        self.statements[position].read.iter().any(|&value| self.varies[value])
    }

    pub fn guard_varies(&self, position: usize) -> bool {
        self.statements[position].guard.is_some_and(|guard| self.varies[guard])
    }

    /// For a statement that only some threads run.
    pub fn make_results_vary(&mut self, position: usize) {
        self.spread(self.statements[position].written.clone());
    }

    fn spread(&mut self, mut pending: Vec<usize>) {
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut self.varies[value], true) {
                pending.extend(self.readers[value].iter().flat_map(|&reader| &self.statements[reader].written));
            }
        }
    }
}

/// Numbers the registers, and the parameters of calls, which a scope may declare again under one name.
struct Names<'a> {
    /// From the function's own to the innermost.
    scopes: Vec<HashMap<&'a str, usize>>,
    count: usize,
    is_entry: bool,
    has_stack: bool,
}

impl<'a> Names<'a> {
    fn new(function: &Function) -> Self {
        let has_stack = function.body.iter().any(|statement| statement.text.starts_with(".local"));
        Self { scopes: vec![HashMap::new()], count: STACK + 1, is_entry: function.is_entry(), has_stack }
    }

    fn uses(&mut self, statement: &'a Statement) -> Uses {
        match statement.kind {
            Kind::Instruction => return self.of_instruction(statement),
            Kind::Open => self.scopes.push(HashMap::new()),
            Kind::Close => _ = self.scopes.pop(),
            Kind::Directive => names(&statement.text).for_each(|name| _ = self.declare(self.scopes.len() - 1, name)),
            Kind::Label | Kind::Note => {}
        }
        Uses::default()
    }

    fn of_instruction(&mut self, statement: &'a Statement) -> Uses {
        let (first, rest) = statement.first_operand_and_rest();
        let is_in = |space: &str| statement.opcode().split(['.', ':']).any(|part| part == space);
        // An address without a state space may be one in the stack: the function's own, or a caller's.
        let is_generic = !["global", "shared", "param", "const", "local"].into_iter().any(is_in);
        let may_be_stack = is_in("local") || is_generic && (self.has_stack || !self.is_entry);

        let guard = self.numbers(statement.guard()).pop();
        let mut first = self.numbers(first);
        let mut read = self.numbers(rest);
        let mut written = Vec::new();
        match statement.name() {
            // All threads get one result.
            "barrier" if is_in("red") => read.clear(),
            "bra" | "brx" | "bar" | "barrier" | "prefetch" => read.append(&mut first),
            "st" | "red" if !is_in("param") => {
                read.append(&mut first);
                written.extend(may_be_stack.then_some(STACK));
            }
            // A function gets nothing that varies but through its arguments and the stack: an `Fft` carries the lane.
            "call" => {
                read.extend(first.iter().chain(self.has_stack.then_some(&STACK)));
                written = [first, vec![STACK]].concat();
            }
            name => {
                written = first;
                read.extend((name == "ld" && may_be_stack).then_some(STACK));
                let is_argument = name == "ld" && (is_in("param") || may_be_stack) && !self.is_entry;
                if is_argument || ["atom", "activemask"].contains(&name) || is_in("volatile") {
                    read.push(OWN);
                    written.extend((name == "atom" && may_be_stack).then_some(STACK));
                }
            }
        }
        read.extend(guard);
        Uses { guard, read, written }
    }

    fn numbers(&mut self, text: &'a str) -> Vec<usize> {
        names(text).map(|name| self.number(name)).collect()
    }

    fn number(&mut self, name: &'a str) -> usize {
        if OWN_REGISTERS.iter().any(|start| name.starts_with(start)) {
            return OWN;
        }
        let declared = self.scopes.iter().rev().find_map(|scope| scope.get(name));
        declared.copied().unwrap_or_else(|| self.declare(0, name))
    }

    fn declare(&mut self, scope: usize, name: &'a str) -> usize {
        self.scopes[scope].insert(name, self.count);
        self.count += 1;
        self.count - 1
    }
}

/// The registers and symbols.
fn names(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| word.starts_with('%') || is_symbol(word))
}
