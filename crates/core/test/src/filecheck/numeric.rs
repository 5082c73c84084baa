//! Numeric blocks: `[[#%x,NAME: OTHER + 1]]`, of which each part may be left out.

use std::collections::BTreeMap;

use super::check_name;

/// The value and the format of each numeric variable.
pub(super) type Numbers = BTreeMap<String, (i128, Format)>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Unsigned,
    Signed,
    LowerHex,
    UpperHex,
}

#[derive(Clone)]
pub(super) struct Numeric {
    format: Option<Format>,
    pub(super) defines: Option<String>,
    /// Each operand of a sum, with its sign. With none, any number matches.
    terms: Vec<(i128, String)>,
}

impl Format {
    fn write(self, value: i128) -> Result<String, String> {
        match self {
            Format::Signed => Ok(value.to_string()),
            _ if value < 0 => Err(format!("{value} is negative, which takes the format `%d`")),
            Format::Unsigned => Ok(value.to_string()),
            Format::LowerHex => Ok(format!("{value:x}")),
            Format::UpperHex => Ok(format!("{value:X}")),
        }
    }

    pub(super) fn read(self, text: &str) -> Option<i128> {
        let is_hex = matches!(self, Format::LowerHex | Format::UpperHex);
        i128::from_str_radix(text, if is_hex { 16 } else { 10 }).ok()
    }
}

fn literal(text: &str) -> Option<i128> {
    match text.strip_prefix("0x") {
        Some(digits) => Format::LowerHex.read(digits),
        None => Format::Unsigned.read(text),
    }
}

impl Numeric {
    /// `line` is what `@LINE` stands for.
    pub(super) fn new(text: &str, line: usize) -> Result<Numeric, String> {
        let text = text.replace(' ', "").replace("@LINE", &line.to_string());
        let (format, text) = match text.split_once(',') {
            None => (None, &*text),
            Some(("%u", rest)) => (Some(Format::Unsigned), rest),
            Some(("%d", rest)) => (Some(Format::Signed), rest),
            Some(("%x", rest)) => (Some(Format::LowerHex), rest),
            Some(("%X", rest)) => (Some(Format::UpperHex), rest),
            Some(_) => return Err("a numeric block takes %u, %d, %x or %X, and a sum".into()),
        };
        let (defines, mut sum) = match text.split_once(':') {
            Some((name, sum)) => (Some(check_name(name)?.to_owned()), sum),
            None => (None, text),
        };
        sum = sum.strip_prefix("==").unwrap_or(sum);
        let mut terms = Vec::new();
        while !sum.is_empty() {
            let sign = if sum.starts_with('-') { -1 } else { 1 };
            let rest = sum.strip_prefix(['+', '-']).unwrap_or(sum);
            let operand;
            (operand, sum) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
            if literal(operand).is_none() {
                check_name(operand)?;
            }
            terms.push((sign, operand.into()));
        }
        Ok(Numeric { format, defines, terms })
    }

    pub(super) fn uses(&self, name: &str) -> bool {
        self.terms.iter().any(|term| term.1 == name)
    }

    /// The regex that it matches now, and the format of that number.
    pub(super) fn regex(&self, numbers: &Numbers) -> Result<(String, Format), String> {
        let mut sum = 0i128;
        let mut format = self.format;
        for (sign, operand) in &self.terms {
            let value = match (literal(operand), numbers.get(operand)) {
                (Some(value), _) => value,
                (None, Some(&(value, own))) => {
                    format.get_or_insert(own);
                    value
                }
                (None, None) => return Err(format!("`{operand}` is not a numeric variable")),
            };
            let next = value.checked_mul(*sign).and_then(|term| sum.checked_add(term));
            sum = next.ok_or("a numeric block overflows")?;
        }
        let format = format.unwrap_or(Format::Unsigned);
        let regex = match format {
            _ if !self.terms.is_empty() => format.write(sum)?,
            Format::Unsigned => "[0-9]+".into(),
            Format::Signed => "-?[0-9]+".into(),
            Format::LowerHex => "[0-9a-f]+".into(),
            Format::UpperHex => "[0-9A-F]+".into(),
        };
        Ok((regex, format))
    }
}
