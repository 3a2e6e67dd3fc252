//! Numbers in groups of seven bits, lowest first, in buffers that C code hands over without a length.
#![allow(unsafe_code)]

const LONGEST: usize = 10;

pub fn encode(number: u64) -> impl Iterator<Item = u8> {
    let rests = std::iter::successors(Some(number), |rest| Some(rest >> 7).filter(|rest| *rest != 0));
    rests.map(|rest| if rest < 0x80 { rest as u8 } else { rest as u8 | 0x80 })
}

pub struct Reader {
    start: *const u8,
    /// How many bytes have been read.
    pub used: usize,
}

impl Reader {
    /// # Safety
    /// `start` must hold as many numbers as will be read.
    pub unsafe fn new(start: *const u8) -> Self {
        Self { start, used: 0 }
    }

    pub fn number(&mut self) -> u64 {
        let mut number = 0;
        for group in 0..LONGEST {
            // SAFETY: the promise made to `new`; the byte before this one said that the number goes on.
            let byte = unsafe { self.start.add(self.used).read() };
            self.used += 1;
            number |= u64::from(byte & 0x7f) << (7 * group);
            if byte < 0x80 {
                break;
            }
        }
        number
    }
}
