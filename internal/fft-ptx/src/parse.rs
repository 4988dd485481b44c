//! Reads PTX by its punctuation, so that how a compiler lays out lines does not matter.

use std::borrow::Cow;

use crate::error::{Error, Result};
use crate::gather;
use crate::handoff::Marker;
use crate::hole::{self, Hole};
use crate::module::{Function, Item, Module, declared_name, is_in_word};
use crate::statement::{Kind, Statement};

/// Directives that end with their line. The header is worked out anew, and debug information is of no use.
const DROPPED_LINES: [&str; 5] = [".version", ".target", ".address_size", ".file", ".loc"];

impl<'a> Module<'a> {
    pub fn parse(ptx: &'a str) -> Result<Self> {
        let mut reader = Reader { rest: ptx };
        let mut items = Vec::new();
        while reader.skip_to_code(&mut Vec::new())? {
            items.push(reader.item()?);
        }
        Ok(Self { items })
    }
}

/// The statements of a piece of code that this crate puts into a function.
pub(crate) fn statements(code: &str) -> Vec<Statement<'static>> {
    let closed = format!("{code}\n}}");
    let statements = Reader { rest: &closed }.body().expect("this crate's own code is well formed");
    statements.into_iter().map(|Statement { kind, text }| Statement { kind, text: text.into_owned().into() }).collect()
}

/// The blocks in a cluster of a module's entry, or 1 if it has none.
pub fn cluster_blocks(ptx: &str) -> usize {
    let stated = ptx.split_once(".reqnctapercluster ").and_then(|(_, sizes)| sizes.split(',').next()?.parse().ok());
    stated.unwrap_or(1)
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    /// Passes space and comments, and keeps the comments that mean something. False at the end of the text.
    fn skip_to_code(&mut self, notes: &mut Vec<Statement<'a>>) -> Result<bool> {
        loop {
            self.rest = self.rest.trim_ascii_start();
            match self.rest.as_bytes() {
                [] => return Ok(false),
                [b'/', b'/' | b'*', ..] => {
                    let comment = self.take(comment_len(self.rest)?).trim_ascii_end();
                    if Marker::parse(comment).is_some()
                        || Hole::named_by(comment).is_some()
                        || hole::optional_instruction(comment).is_some()
                        || gather::noted_bytes(comment).is_some()
                    {
                        notes.push(Statement { kind: Kind::Note, text: comment.into() });
                    }
                }
                [b'.', ..] if DROPPED_LINES.contains(&self.word()) => _ = self.take(line_len(self.rest)),
                _ => return Ok(true),
            }
        }
    }

    fn word(&self) -> &'a str {
        &self.rest[..self.rest.find(|letter| !is_in_word(letter)).unwrap_or(self.rest.len())]
    }

    fn take(&mut self, len: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(len);
        self.rest = rest;
        taken
    }

    /// The text before the first of `ends`, without comments, and that end, which is left to be read.
    fn until(&mut self, ends: &[u8]) -> Result<(Cow<'a, str>, u8)> {
        let start = self.rest;
        let mut before_comments = String::new();
        let mut len = 0;
        loop {
            match self.rest.as_bytes()[len..] {
                [] => return Err(Error::unreadable(start)),
                [b'/', b'/' | b'*', ..] => {
                    before_comments += self.take(std::mem::take(&mut len));
                    self.take(comment_len(self.rest)?);
                }
                [b'"', ..] => len += 2 + self.rest[len + 1..].find('"').ok_or_else(|| Error::unreadable(start))?,
                [end @ (b';' | b'{' | b'='), ..] if ends.contains(&end) => {
                    let text = self.take(len).trim_ascii_end();
                    return Ok((
                        if before_comments.is_empty() { text.into() } else { (before_comments + text).into() },
                        end,
                    ));
                }
                _ => len += 1,
            }
        }
    }

    fn until_semicolon(&mut self) -> Result<Cow<'a, str>> {
        let (text, _) = self.until(b";")?;
        self.take(1);
        Ok(text)
    }

    fn item(&mut self) -> Result<Item<'a>> {
        let start = self.rest;
        let unreadable = || Error::unreadable(start);
        let (head, end) = self.until(b";{=")?;
        let name = declared_name(&head).filter(|_| head.starts_with('.')).ok_or_else(unreadable)?;
        if end != b'{' {
            self.rest = start;
            return self.until_semicolon().map(Item::Declaration);
        }
        let (linkage, after_name) = head.split_at(name.as_ptr().addr() - head.as_ptr().addr());
        let list = after_name[name.len()..].trim_start().strip_prefix('(');
        let (parameters, directives) = list.and_then(|list| list.split_once(')')).ok_or_else(unreadable)?;
        let parameters = parameters.split(',').map(str::trim).filter(|parameter| !parameter.is_empty());
        self.take(1);
        Ok(Item::Function(Function {
            linkage: linkage.trim_end().into(),
            name: name.to_owned().into(),
            parameters: parameters.map(|parameter| parameter.to_owned().into()).collect(),
            directives: directives.split('.').skip(1).map(|directive| format!(".{}", directive.trim_end())).collect(),
            body: self.body()?,
        }))
    }

    /// The statements up to the `}` of a function.
    fn body(&mut self) -> Result<Vec<Statement<'a>>> {
        let mut body = Vec::new();
        let mut depth = 0_usize;
        while self.skip_to_code(&mut body)? {
            let statement = match self.rest.as_bytes()[0] {
                b'{' => {
                    self.take(1);
                    depth += 1;
                    Statement::OPEN
                }
                b'}' => {
                    self.take(1);
                    let Some(outer) = depth.checked_sub(1) else { return Ok(body) };
                    depth = outer;
                    Statement::CLOSE
                }
                b'.' => Statement { kind: Kind::Directive, text: self.until_semicolon()? },
                _ => match self.label() {
                    Some(label) => label,
                    None => Statement::instruction(self.until_semicolon()?),
                },
            };
            body.push(statement);
        }
        Err(Error::missing("the end of a function"))
    }

    /// An opcode may have two colons, as `st.shared::cluster` does.
    fn label(&mut self) -> Option<Statement<'a>> {
        let name = self.word();
        self.rest =
            self.rest[name.len()..].trim_ascii_start().strip_prefix(':').filter(|rest| !rest.starts_with(':'))?;
        Some(Statement::label(name))
    }
}

fn line_len(text: &str) -> usize {
    text.find('\n').unwrap_or(text.len())
}

fn comment_len(text: &str) -> Result<usize> {
    if text.starts_with("//") {
        return Ok(line_len(text));
    }
    text.find("*/").map(|end| end + 2).ok_or_else(|| Error::unreadable(text))
}

/// A whole module of these declarations and functions.
///
/// ```
/// let ptx = fft_ptx::with_header(".entry k() { barrier.cluster.arrive; }")?;
/// assert!(ptx.starts_with(".version 8.0\n.target sm_90\n"));
/// # Ok::<(), fft_ptx::Error>(())
/// ```
pub fn with_header(items: &str) -> Result<String> {
    Ok(format!("{}{items}", Module::parse(items)?.header()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TIDY: &str = ".version 8.0\n.target sm_75\n.address_size 64\n.global .b8 table[2] = {1, 2};\n\
        .func (.param .b32 func_retval0) f(\n\t.param .b64 a,\n\t.param .b8 b[4]\n)\n.maxnreg 32\n{\n\
        \t.pragma \"a;b\";\n$L0:\n\t{\n\t@!%p1 st.v2.b32 [a], {%r1, %r2};\n\t}\n\tret;\n}\n";

    #[test]
    fn lines_and_comments_do_not_matter() {
        let dense = "// x {\n.version 6.3\n.target sm_30\n.address_size 64\n.global .b8 table[2] = {1, 2};\
            .func (.param .b32 func_retval0) f(.param .b64 a, // a, )\n.param .b8 b[4]) .maxnreg 32 // @f\n\
            { .pragma \"a;b\"; $L0 : { /* }; */ @!%p1 st.v2.b32 [a], {%r1, %r2}; }\n.loc 1 2 3\nret; }";
        for text in [TIDY, dense] {
            assert_eq!(Module::parse(text).unwrap().to_string(), TIDY);
        }
    }

    #[test]
    fn text_that_is_cut_short_is_refused() {
        let inside_the_function = TIDY.find(".func").unwrap() + 1..TIDY.len() - 1;
        for len in inside_the_function {
            assert!(Module::parse(&TIDY[..len]).is_err(), "{}", &TIDY[..len]);
        }
    }
}
