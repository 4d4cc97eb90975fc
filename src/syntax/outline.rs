//! Where a file's top-level statements and their class members start, found without parsing it.
//!
//! Only comments, literals and brackets are followed. Where that is not enough to be sure, as with
//! a `/` that could start a regular expression, the outline ends and the rest is parsed as one part.

use std::iter::from_fn;
use std::ops::Range;

use memchr::{memchr, memchr_iter, memchr3};

/// The text around a class's members.
#[derive(Clone, PartialEq)]
pub struct Frame {
    /// Up to and with the opening brace.
    pub head: Range<usize>,
    /// From the closing brace on.
    pub tail: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    LineEnd,
    Comment,
    Literal,
    Word,
    Mark(u8),
}

/// What a `/` would be at this point.
#[derive(Clone, Copy, PartialEq)]
enum Slash {
    Regex,
    Division,
    Either,
    /// It depends on the last word. Few words are followed by a `/`, so that is looked up only then.
    AsWordSays,
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// Each open bracket, `` ` `` for a `${`, with what a `/` after its partner would be.
    open: Vec<(u8, Slash)>,
    slash: Slash,
    last: &'a str,
}

/// The offset of each line that surely starts a top-level statement, or the comments above one.
pub fn cuts(text: &str) -> Vec<usize> {
    cuts_from(&mut Lexer::new(text, 0))
}

/// If `statement` is a class and nothing else: its frame, and the cuts that its head and its members end at.
pub fn members(text: &str, statement: Range<usize>) -> Option<(Frame, Vec<usize>)> {
    let (code, mut lexer) = (&text[..statement.end], Lexer::new(&text[..statement.end], statement.start));
    let tail = code.trim_end().trim_end_matches(';').strip_suffix('}')?.len()..statement.end;
    let start = from_fn(|| lexer.next()).find(|(token, _)| !matches!(token, Token::LineEnd | Token::Comment))?.1.start;
    let line = code[start..].split_inclusive('\n').next()?;
    let name = line.trim_end().strip_suffix('{')?;
    let is_plain = name.bytes().all(|byte| is_in_word(byte) || b" =.,<>".contains(&byte));
    (is_plain && name.split(' ').any(|word| word == "class")).then_some(())?;
    // The body's own brackets must pair up, or the last brace is not the class's.
    let (first, mut lexer) = (start + line.len(), Lexer::new(&text[..tail.start], start + line.len()));
    let cuts = [vec![first], cuts_from(&mut lexer)].concat();
    let is_whole = lexer.at == tail.start && lexer.open.is_empty() && code[..tail.start].ends_with('\n');
    is_whole.then(|| (Frame { head: start..start + name.len() + 1, tail }, cuts))
}

fn cuts_from(lexer: &mut Lexer) -> Vec<usize> {
    let mut cuts = vec![];
    // Whether a statement may have ended, and whether a `)` could be the end of its decorator instead.
    let (mut is_complete, mut is_decorated) = (false, false);
    let mut cut = None;
    while let Some((token, range)) = lexer.next() {
        match token {
            _ if !lexer.open.is_empty() => (is_complete, cut) = (false, None),
            Token::LineEnd => cut = cut.or(is_complete.then_some(range.end)),
            Token::Comment => {}
            _ => {
                let source = &lexer.text[range];
                if let Some(cut) = cut.take().filter(|_| token == Token::Word && !is_continuing(source)) {
                    cuts.push(cut);
                    is_decorated = false;
                }
                is_decorated |= source == "@";
                is_complete = match token {
                    Token::Literal | Token::Mark(b';' | b'}' | b']') => true,
                    // After the head of an `if` or a loop, a `/` is no division.
                    Token::Mark(b')') => !is_decorated && lexer.slash == Slash::Division,
                    _ => false,
                };
            }
        }
    }
    cuts
}

/// `text` with a space for each comment, as far as it can be followed.
pub fn without_comments(text: &str) -> String {
    let (mut lexer, mut code, mut copied) = (Lexer::new(text, 0), String::with_capacity(text.len()), 0);
    for (_, comment) in from_fn(|| lexer.next()).filter(|(token, _)| *token == Token::Comment) {
        code.extend([&text[copied..comment.start], " "]);
        copied = comment.end;
    }
    code + &text[copied..]
}

/// Whether `new` is `old` but for the insides of strings and comments, so that it parses as `old` does.
pub fn has_same_code(old: &str, new: &str, changed: &[Range<usize>]) -> bool {
    let (mut before, mut after) = (Lexer::new(old, 0), Lexer::new(new, 0));
    let mut insides = 0;
    while let (Some((kind, was)), Some((token, is))) = (before.next(), after.next()) {
        let within = changed.iter().filter(|range| is.start < range.start && range.end < is.end).count();
        let (was, is) = (&old[was], &new[is]);
        let is_prose = match token {
            Token::Comment => was.contains('\n') == is.contains('\n'),
            Token::Literal => is.starts_with(['"', '\'']) && !is.contains("\\u") && !is.contains("\\x"),
            _ => false,
        };
        if kind != token || was != is && !is_prose {
            return false;
        }
        insides += within;
    }
    (before.at, after.at, insides) == (old.len(), new.len(), changed.len())
}

fn slash_after(word: &str) -> Slash {
    match word {
        "return" | "typeof" | "case" | "do" | "else" | "in" | "void" | "delete" | "throw" | "new" | "instanceof"
        | "default" | "extends" => Slash::Regex,
        // These may be keywords or names, or lead to a `(…)` after which a statement starts.
        "if" | "for" | "while" | "with" | "await" | "yield" | "of" | "as" | "satisfies" => Slash::Either,
        _ => Slash::Division,
    }
}

/// Whether a line that starts with `word` goes on with the statement before.
fn is_continuing(word: &str) -> bool {
    matches!(word, "else" | "catch" | "finally" | "while" | "from" | "as" | "satisfies" | "in" | "instanceof")
        || matches!(word, "extends" | "implements" | "with" | "assert" | "is")
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'#')
}

impl<'a> Lexer<'a> {
    fn new(text: &'a str, at: usize) -> Self {
        Self { text, at, open: vec![], slash: Slash::Regex, last: "" }
    }

    /// `None` at the end, and wherever the next token is in doubt.
    #[inline(always)]
    fn next(&mut self) -> Option<(Token, Range<usize>)> {
        self.at += self.rest().iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
        let (token, length) = self.measure()?;
        let range = self.at..self.at + length;
        let source = self.text.get(range.clone())?;
        if matches!(token, Token::LineEnd | Token::Comment) {
            // A new line may be a new statement.
            if (token == Token::LineEnd || source.contains('\n')) && self.slash() == Slash::Division {
                self.slash = Slash::Either;
            }
        } else {
            self.slash = self.follow(token, source)?;
            self.last = source;
        }
        self.at = range.end;
        Some((token, range))
    }

    fn slash(&self) -> Slash {
        if self.slash == Slash::AsWordSays { slash_after(self.last) } else { self.slash }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    #[inline(always)]
    fn measure(&self) -> Option<(Token, usize)> {
        let rest = self.rest();
        let line = || &rest[..memchr(b'\n', rest).unwrap_or(rest.len())];
        let in_template = self.open.last().is_some_and(|(bracket, _)| *bracket == b'`');
        Some(match *rest {
            [b'\n', ..] => (Token::LineEnd, 1),
            [b'/', b'/', ..] | [b'#', b'!', ..] => (Token::Comment, line().len()),
            [b'/', b'*', ..] => {
                (Token::Comment, memchr_iter(b'/', rest).find(|at| *at > 2 && rest[at - 1] == b'*')? + 1)
            }
            [b'/', ..] => match self.slash() {
                Slash::Regex => (Token::Literal, literal_length(rest)?),
                Slash::Either if line()[1..].contains(&b'/') => return None,
                _ => (Token::Mark(b'/'), 1),
            },
            [b'"' | b'\'' | b'`', ..] => (Token::Literal, literal_length(rest)?),
            [b'}', ..] if in_template => (Token::Literal, literal_length(rest)?),
            [first, ..] if is_in_word(first) => {
                (Token::Word, rest.iter().take_while(|byte| is_in_word(**byte)).count())
            }
            [first, ..] if first.is_ascii_punctuation() && first != b'\\' => (Token::Mark(first), 1),
            _ => return None,
        })
    }

    /// Keeps count of the brackets, and says what a `/` after this token would be.
    #[inline(always)]
    fn follow(&mut self, token: Token, source: &str) -> Option<Slash> {
        let mut close = |bracket| self.open.pop().filter(|(open, _)| *open == bracket).map(|(_, slash)| slash);
        Some(match token {
            Token::Mark(b')') => close(b'(')?,
            Token::Mark(b']') => close(b'[')?,
            Token::Mark(b'}') => close(b'{')?,
            Token::Mark(bracket @ (b'(' | b'[' | b'{')) => {
                let ends_operand = bracket == b'[' || bracket == b'(' && slash_after(self.last) != Slash::Either;
                self.open.push((bracket, if ends_operand { Slash::Division } else { Slash::Either }));
                Slash::Regex
            }
            // As a prefix it wants an operand, and as a suffix it has had one.
            Token::Mark(b'!') => self.slash(),
            Token::Mark(b'+' | b'-') if source == self.last => Slash::Either,
            Token::Mark(b'>') if self.last != "=" => Slash::Either,
            Token::Mark(b'.') => Slash::Either,
            Token::Mark(_) => Slash::Regex,
            Token::Word if self.last == "." => Slash::Division,
            Token::Word => Slash::AsWordSays,
            Token::Literal => {
                if source.starts_with('}') {
                    close(b'`')?;
                }
                let opens = source.ends_with("${");
                self.open.extend(opens.then_some((b'`', Slash::Regex)));
                if opens { Slash::Regex } else { Slash::Division }
            }
            _ => Slash::Division,
        })
    }
}

/// The length of a string, a regular expression, or a template up to its end or its next `${`.
fn literal_length(text: &[u8]) -> Option<usize> {
    let closer = if text[0] == b'}' { b'`' } else { text[0] };
    let (mut at, mut in_class) = (1, false);
    loop {
        if closer != b'/' {
            at += memchr3(closer, b'\\', if closer == b'`' { b'$' } else { b'\n' }, text.get(at..)?)?;
        }
        match (*text.get(at)?, closer) {
            (b'\\', _) => at += 1,
            (b'$', b'`') if text.get(at + 1) == Some(&b'{') => return Some(at + 2),
            (b'\n', b'"' | b'\'' | b'/') => return None,
            (bracket @ (b'[' | b']'), b'/') => in_class = bracket == b'[',
            (byte, _) if byte == closer && !in_class => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
}
