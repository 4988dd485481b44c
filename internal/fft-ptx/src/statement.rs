//! One statement of a function's body.

use std::borrow::Cow;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Instruction,
    /// Such as `.reg` or `.pragma`.
    Directive,
    Label,
    /// The `{` of a scope, which has its own registers and labels.
    Open,
    Close,
    /// A comment that is a kernel's marker, a hole, an optional instruction or a gather's size. The parser drops all others.
    Note,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Statement<'a> {
    pub kind: Kind,
    /// Without its `;` or `:`.
    pub text: Cow<'a, str>,
}

impl<'a> Statement<'a> {
    pub const OPEN: Self = Self { kind: Kind::Open, text: Cow::Borrowed("{") };
    pub const CLOSE: Self = Self { kind: Kind::Close, text: Cow::Borrowed("}") };

    pub fn instruction(text: impl Into<Cow<'a, str>>) -> Self {
        Self { kind: Kind::Instruction, text: text.into() }
    }

    pub fn label(name: &'a str) -> Self {
        Self { kind: Kind::Label, text: name.into() }
    }

    /// An instruction's predicate with the space after it, such as `@!%p1 `, or nothing.
    pub fn guard(&self) -> &str {
        let is_guarded = self.kind == Kind::Instruction && self.text.starts_with('@');
        let unguarded = if is_guarded { split_word(&self.text).1 } else { &self.text };
        &self.text[..self.text.len() - unguarded.len()]
    }

    /// An instruction's name with its modifiers, such as `ld.global.f32`. It is empty for any other statement.
    pub fn opcode(&self) -> &str {
        if self.kind == Kind::Instruction { split_word(&self.text[self.guard().len()..]).0 } else { "" }
    }

    /// An instruction's name without its modifiers, such as `ld`.
    pub fn name(&self) -> &str {
        self.opcode().split('.').next().unwrap_or_default()
    }

    /// Whether it is a barrier that only runs once all of a warp's threads have been found to be at it together.
    pub fn waits_for_a_converged_warp(&self) -> bool {
        self.opcode() == "bar.warp.sync" && self.operand_text() == "%converged"
    }

    pub fn is_call(&self) -> bool {
        self.name() == "call"
    }

    /// The function that a call names, unless it goes through a pointer. The list of its results may come first.
    pub fn callee(&self) -> Option<&str> {
        let (first, rest) = self.first_operand_and_rest();
        let target = if first.starts_with('(') { rest.split(',').next()?.trim() } else { first };
        Some(target).filter(|target| !target.starts_with('%'))
    }

    /// The first operand may be a vector or a list.
    pub fn first_operand_and_rest(&self) -> (&str, &str) {
        let text = self.operand_text();
        let list_end = if text.starts_with(['{', '(']) { text.find(['}', ')']) } else { None }.unwrap_or(0);
        let comma = text[list_end..].find(',').map(|comma| list_end + comma);
        comma.map_or((text, ""), |comma| (text[..comma].trim_end(), &text[comma + 1..]))
    }

    /// Whether an instruction sets its first operand, and does not read it.
    pub fn has_result(&self) -> bool {
        let first = self.first_operand_and_rest().0;
        match self.name() {
            "bar" | "barrier" => self.opcode().contains(".red"),
            "call" => first.starts_with('('),
            "bra" | "brx" => false,
            _ => !first.starts_with('['),
        }
    }

    /// All that follows an instruction's opcode.
    pub fn operand_text(&self) -> &str {
        split_word(&self.text[self.guard().len()..]).1
    }

    /// The operands of an instruction that has no vector and no list among them. Its result is the first.
    pub fn operands(&self) -> Vec<&str> {
        self.operand_text().split(',').map(str::trim).collect()
    }

    /// The same instruction under another opcode and other operands.
    pub fn replaced(&self, text: &str) -> Self {
        Self::instruction(format!("{}{text}", self.guard()))
    }
}

/// The first word, and what follows the space after it.
fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(text.bytes().position(|byte| byte.is_ascii_whitespace()).unwrap_or(text.len()));
    (word, rest.trim_ascii_start())
}

impl fmt::Display for Statement<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = &self.text;
        match self.kind {
            Kind::Instruction | Kind::Directive => writeln!(f, "\t{text};"),
            Kind::Label => writeln!(f, "{text}:"),
            Kind::Open | Kind::Close | Kind::Note => writeln!(f, "\t{text}"),
        }
    }
}
