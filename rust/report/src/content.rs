//! Bytes that are read a piece at a time, from a file or from memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

#[derive(Clone, Copy, Debug)]
pub enum Content<'a> {
    Memory(&'a [u8]),
    /// Read with plain reads: a mapped file that shrinks under us would crash the process.
    File(&'a Path),
}

impl<'a> Content<'a> {
    pub fn size(&self) -> io::Result<u64> {
        match self {
            Self::Memory(bytes) => Ok(bytes.len() as u64),
            Self::File(path) => Ok(path.metadata()?.len()),
        }
    }

    /// Opens a window that reads into `buffer`, whose allocation is reused.
    pub fn window(&self, buffer: &'a mut Vec<u8>) -> io::Result<Window<'a>> {
        Ok(Window(match *self {
            Self::Memory(bytes) => Backing::Memory(bytes),
            Self::File(path) => Backing::File(Buffered {
                file: File::open(path)?,
                buffer,
                start: 0,
                filled: 0,
                is_at_end: false,
            }),
        }))
    }
}

/// A view of one part of the content, which slides forward without reading anything twice.
pub struct Window<'a>(Backing<'a>);

enum Backing<'a> {
    Memory(&'a [u8]),
    File(Buffered<'a>),
}

/// The buffer holds the `filled` bytes from `start` on, and the file's position is just after them.
struct Buffered<'a> {
    file: File,
    /// Never shortened, so that one system call fills it, with nothing to zero first.
    buffer: &'a mut Vec<u8>,
    start: u64,
    filled: usize,
    /// Whether the file has been seen to end there.
    is_at_end: bool,
}

impl Window<'_> {
    /// The `length` bytes at `offset`, or fewer where the content ends.
    pub fn read(&mut self, offset: u64, length: usize) -> io::Result<&[u8]> {
        let bytes = match &mut self.0 {
            Backing::Memory(bytes) => bytes.get(offset as usize..).unwrap_or_default(),
            Backing::File(file) => file.at_least(offset, length)?,
        };
        Ok(&bytes[..length.min(bytes.len())])
    }
}

impl Buffered<'_> {
    fn at_least(&mut self, offset: u64, length: usize) -> io::Result<&[u8]> {
        const READ_AHEAD: usize = 16 << 10;
        if !(self.start..=self.start + self.filled as u64).contains(&offset) {
            self.start = self.file.seek(SeekFrom::Start(offset))?;
            (self.filled, self.is_at_end) = (0, false);
        }
        let skipped = (offset - self.start) as usize;
        if skipped + length <= self.filled || self.is_at_end {
            return Ok(&self.buffer[skipped..self.filled]);
        }

        self.buffer.copy_within(skipped..self.filled, 0);
        (self.start, self.filled) = (offset, self.filled - skipped);
        let end = length.max(self.filled + READ_AHEAD);
        while self.filled < length && !self.is_at_end {
            if self.filled == self.buffer.len() {
                // By steps, since the file may be far shorter than what is asked for.
                self.buffer.resize(end.min(4 * self.filled + READ_AHEAD), 0);
            }
            let room = self.filled..end.min(self.buffer.len());
            match self.file.read(&mut self.buffer[room]) {
                Ok(0) => self.is_at_end = true,
                Ok(count) => self.filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(&self.buffer[..self.filled])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_on_a_file_shows_what_one_on_its_bytes_does() {
        let bytes = Vec::from_iter((0..300_000u32).map(|number| (number % 251) as u8));
        let path = std::env::temp_dir().join(format!("opwright-window-{}", std::process::id()));
        std::fs::write(&path, &bytes).unwrap();
        let (mut stale, mut unused) = (vec![7; 20_000], Vec::new());
        let mut ours = Content::File(&path).window(&mut stale).unwrap();
        let mut theirs = Content::Memory(&bytes).window(&mut unused).unwrap();
        for offset in [0, 5, 16_384, 200_000, 100, 299_999, 300_000, 400_000, 0] {
            for length in [0, 1, 16_384, 70_000, 1 << 20] {
                assert_eq!(
                    ours.read(offset, length).unwrap(),
                    theirs.read(offset, length).unwrap()
                );
            }
        }
        drop(ours);
        std::fs::remove_file(&path).unwrap();
    }
}
