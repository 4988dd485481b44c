//! A parsed module, and its text.

use std::borrow::Cow;
use std::fmt;

use crate::error::{Error, Result};
use crate::header::Header;
use crate::statement::{Kind, Statement};

/// It has no header, since that follows from the instructions.
#[derive(Clone, Debug, Default)]
pub(crate) struct Module<'a> {
    pub items: Vec<Item<'a>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Item<'a> {
    /// A variable or a function's prototype, without its `;`.
    Declaration(Cow<'a, str>),
    Function(Function<'a>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Function<'a> {
    /// What comes before the name, such as `.visible .entry` or `.func (.param .b32 func_retval0)`.
    pub linkage: String,
    pub name: Cow<'a, str>,
    pub parameters: Vec<Cow<'a, str>>,
    /// The directives between the parameters and the body, such as `.maxntid 128, 1, 1`.
    pub directives: Vec<String>,
    pub body: Vec<Statement<'a>>,
}

impl<'a> Module<'a> {
    pub fn functions(&self) -> impl Iterator<Item = &Function<'a>> {
        self.items.iter().filter_map(|item| if let Item::Function(function) = item { Some(function) } else { None })
    }

    pub fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function<'a>> {
        self.items.iter_mut().filter_map(|item| if let Item::Function(function) = item { Some(function) } else { None })
    }

    /// Removes the entry of a module that has one kernel.
    pub fn take_entry(&mut self) -> Result<Function<'a>> {
        let is_entry = |item: &mut Item| matches!(item, Item::Function(function) if function.is_entry());
        let mut entries = self.items.extract_if(.., is_entry);
        match (entries.next(), entries.next()) {
            (Some(Item::Function(entry)), None) => Ok(entry),
            _ => Err(Error::missing("exactly one entry")),
        }
    }
}

impl<'a> Item<'a> {
    pub fn name(&self) -> &str {
        match self {
            Self::Declaration(text) => declared_name(text).unwrap_or_default(),
            Self::Function(function) => &function.name,
        }
    }

    /// The names that it declares or uses, among other words.
    pub fn symbols(&self) -> Vec<&str> {
        match self {
            Self::Declaration(text) => symbols(text).collect(),
            Self::Function(function) => {
                let instructions = function.body.iter().filter(|statement| statement.kind == Kind::Instruction);
                instructions.flat_map(|instruction| symbols(instruction.operand_text())).collect()
            }
        }
    }

    /// Replaces each word for which `new_name` gives another.
    pub fn rename(&mut self, new_name: &mut impl FnMut(&str) -> Option<String>) {
        match self {
            Self::Declaration(text) => rename(text, new_name),
            Self::Function(function) => function.rename(new_name),
        }
    }
}

impl<'a> Function<'a> {
    pub fn is_entry(&self) -> bool {
        self.linkage.ends_with(".entry")
    }

    pub fn parameter_name(&self, index: usize) -> Result<&str> {
        let name = self.parameters.get(index).and_then(|parameter| declared_name(parameter));
        name.ok_or_else(|| Error::missing(format_args!("parameter {index} of `{}`", self.name)))
    }

    /// Names the function `name`, and its parameters `name_param_0` and so on.
    pub fn set_name(&mut self, name: &str) -> Result<()> {
        let old_names = (0..self.parameters.len()).map(|index| self.parameter_name(index).map(String::from));
        let old_names = old_names.collect::<Result<Vec<_>>>()?;
        let mut new_name = |word: &str| Some(format!("{name}_param_{}", old_names.iter().position(|old| old == word)?));
        let mentions =
            self.body.iter_mut().map(|statement| &mut statement.text).filter(|text| text.contains("_param_"));
        self.parameters.iter_mut().chain(mentions).for_each(|text| rename(text, &mut new_name));
        self.name = name.to_owned().into();
        Ok(())
    }

    fn rename(&mut self, new_name: &mut impl FnMut(&str) -> Option<String>) {
        let body = self.body.iter_mut().map(|statement| &mut statement.text);
        [&mut self.name].into_iter().chain(&mut self.parameters).chain(body).for_each(|text| rename(text, new_name));
    }

    pub fn has(&self, opcode: &str) -> bool {
        self.body.iter().any(|statement| statement.opcode() == opcode)
    }

    /// Puts what `replacement` gives in the place of a statement, and counts those places.
    pub fn replace(&mut self, mut replacement: impl FnMut(&Statement<'a>) -> Option<Vec<Statement<'a>>>) -> usize {
        let mut count = 0;
        for statement in std::mem::take(&mut self.body) {
            match replacement(&statement) {
                Some(statements) => {
                    self.body.extend(statements);
                    count += 1;
                }
                None => self.body.push(statement),
            }
        }
        count
    }
}

/// Directives start with a dot, so the name is the first symbol that is not a function's result.
pub(crate) fn declared_name(text: &str) -> Option<&str> {
    symbols(text).find(|symbol| !symbol.starts_with("func_retval"))
}

/// The words that are not directives, registers or numbers.
fn symbols(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| is_symbol(word))
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter))
}

pub(crate) fn is_symbol(word: &str) -> bool {
    matches!(word.as_bytes().first(), Some(b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$'))
}

pub(crate) fn is_in_word(letter: char) -> bool {
    matches!(letter, 'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '$' | '.' | '%')
}

fn rename(text: &mut Cow<str>, new_name: &mut impl FnMut(&str) -> Option<String>) {
    let mut renamed = String::with_capacity(text.len());
    for piece in text.split_inclusive(|letter| !is_in_word(letter)) {
        let (word, separator) = piece.split_at(piece.find(|letter| !is_in_word(letter)).unwrap_or(piece.len()));
        renamed.extend([new_name(word).as_deref().unwrap_or(word), separator]);
    }
    *text = renamed.into();
}

impl Module<'_> {
    pub fn header(&self) -> Header {
        let opcodes = self.functions().flat_map(|function| &function.body).map(Statement::opcode);
        let directives = self.functions().flat_map(|function| &function.directives);
        Header::of(&opcodes.chain(directives.filter_map(|text| text.split(' ').next())).collect())
    }
}

impl fmt::Display for Module<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.header().fmt(f)?;
        self.items.iter().try_for_each(|item| match item {
            Item::Declaration(text) => writeln!(f, "{text};"),
            Item::Function(function) => function.fmt(f),
        })
    }
}

impl fmt::Display for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} {}(\n\t{}\n)", self.linkage, self.name, self.parameters.join(",\n\t"))?;
        self.directives.iter().try_for_each(|directive| writeln!(f, "{directive}"))?;
        f.write_str("{\n")?;
        self.body.iter().try_for_each(|statement| statement.fmt(f))?;
        f.write_str("}\n")
    }
}
