//! Protocol buffers' wire format, as far as a trace needs it.

const VARINT: u32 = 0;
const FIXED: u32 = 1;
const DELIMITED: u32 = 2;

/// Appends fields to a message, in place: a trace has too many to build each as a value first.
#[derive(Default)]
pub struct Wire(pub Vec<u8>);

impl Wire {
    #[inline(always)]
    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    #[inline(always)]
    fn key(&mut self, field: u32, form: u32) {
        self.varint((field << 3 | form).into());
    }

    /// For integers, enumerations and Booleans.
    #[inline(always)]
    pub fn number(&mut self, field: u32, number: u64) -> &mut Self {
        self.key(field, VARINT);
        self.varint(number);
        self
    }

    /// For `fixed64`, and the bits of a `double`.
    pub fn fixed(&mut self, field: u32, bits: u64) -> &mut Self {
        self.key(field, FIXED);
        self.0.extend(bits.to_le_bytes());
        self
    }

    pub fn text(&mut self, field: u32, text: &str) -> &mut Self {
        self.message(field, |wire| wire.0.extend(text.as_bytes()))
    }

    #[inline(always)]
    pub fn message(&mut self, field: u32, content: impl FnOnce(&mut Self)) -> &mut Self {
        self.key(field, DELIMITED);
        let place = self.0.len();
        self.0.push(0);
        content(self);
        match self.0.len() - place - 1 {
            length @ ..0x80 => self.0[place] = length as u8,
            length => self.put_long_length(place, length),
        }
        self
    }

    #[cold]
    fn put_long_length(&mut self, place: usize, length: usize) {
        let mut encoded = Self::default();
        encoded.varint(length as u64);
        self.0.splice(place..=place, encoded.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_message_makes_room_for_its_length() {
        let mut wire = Wire::default();
        wire.message(1, |wire| _ = wire.number(1, 150).text(60, &"x".repeat(128))).number(2, 1);
        let expected = [&[0x0a, 0x87, 0x01, 0x08, 0x96, 0x01, 0xe2, 0x03, 0x80, 0x01][..], &[b'x'; 128], &[0x10, 1]];
        assert_eq!(wire.0, expected.concat());
    }
}
