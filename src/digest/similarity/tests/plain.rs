//! Slow forms of the fast code, which see a whole input at once and follow the papers step by step.

const ALPHABET: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The rolling hash of Kornblum's paper, with its names.
#[derive(Default)]
struct Roller {
    x: u32,
    y: u32,
    z: u32,
    window: [u32; 7],
}

impl Roller {
    fn roll(&mut self, byte: u8) -> u32 {
        let byte = u32::from(byte);
        self.y = self.y + 7 * byte - self.x;
        self.x = self.x + byte - self.window[0];
        self.z = (self.z << 5) ^ byte;
        self.window.rotate_left(1);
        self.window[6] = byte;
        self.z.wrapping_add(self.x + self.y)
    }
}

pub fn ssdeep(bytes: &[u8]) -> String {
    let mut roller = Roller::default();
    let rolled: Vec<_> = bytes.iter().map(|&byte| roller.roll(byte)).collect();
    let cuts = |size: u32| -> Vec<usize> {
        (1..=bytes.len()).filter(|end| rolled[end - 1] % size == size - 1).collect()
    };
    let signature = |size, limit| {
        let mut ends = cuts(size);
        ends.extend(rolled.last().filter(|&&last| last != 0).map(|_| bytes.len()));
        if ends.len() > limit {
            ends.drain(limit - 1..ends.len() - 1);
        }
        let starts = [0].into_iter().chain(ends.clone());
        starts.zip(ends).map(|(start, end)| letter(&bytes[start..end])).collect::<String>()
    };
    let mut size = 3;
    while size as usize * 64 < bytes.len() {
        size *= 2;
    }
    while size > 3 && cuts(size).len() < 32 {
        size /= 2;
    }
    format!("{size}:{}:{}", signature(size, 64), signature(2 * size, 32))
}

fn letter(piece: &[u8]) -> char {
    let step = |hash: u32, &byte| hash.wrapping_mul(0x0100_0193) ^ u32::from(byte);
    ALPHABET[piece.iter().fold(0x2802_1967, step) as usize % 64].into()
}

pub fn ssdeep_score(a: &str, b: &str) -> u32 {
    let (a, b) = (signatures(a), signatures(b));
    if a == b {
        return 100;
    }
    let mut best = 0;
    for (size, ours) in &a {
        for (_, theirs) in b.iter().filter(|other| other.0 == *size) {
            if ours.windows(7).any(|gram| theirs.windows(7).any(|other| other == gram)) {
                let score = 100 - edits(ours, theirs) * 64 / (ours.len() + theirs.len()) * 100 / 64;
                best = best.max(score.min(size / 3 * ours.len().min(theirs.len())));
            }
        }
    }
    best as u32
}

fn signatures(digest: &str) -> [(usize, Vec<u8>); 2] {
    let fields: Vec<_> = digest.split(':').collect();
    [1, 2].map(|side| {
        let runs = fields[side].as_bytes().chunk_by(u8::eq);
        let letters = runs.flat_map(|run| run.iter().take(3)).copied().collect();
        (side * fields[0].parse::<usize>().unwrap(), letters)
    })
}

/// The fewest insertions and deletions that turn one into the other.
fn edits(from: &[u8], to: &[u8]) -> usize {
    let mut row: Vec<_> = (0..=to.len()).collect();
    for letter in from {
        let mut next = vec![row[0] + 1];
        for (place, other) in to.iter().enumerate() {
            let by_editing = 1 + row[place + 1].min(next[place]);
            next.push(if letter == other { row[place] } else { by_editing });
        }
        row = next;
    }
    row[to.len()]
}

pub fn mrsh(bytes: &[u8]) -> String {
    let (mut roller, mut chunks) = (Roller::default(), Vec::new());
    let (mut start, mut place) = (0, 0);
    while place < bytes.len() {
        place += 1;
        if roller.roll(bytes[place - 1]) % 160 == 159 {
            chunks.push(&bytes[start..place]);
            start = place;
            place += if place + 40 <= bytes.len() { 40 } else { 0 };
        }
    }
    chunks.extend((!bytes.is_empty()).then(|| &bytes[start..]));
    let (mut filters, mut in_last) = (vec![[0u8; 256]], 0);
    for chunk in chunks {
        if in_last == 160 {
            filters.push([0; 256]);
            in_last = 0;
        }
        let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        let hash = chunk.iter().fold(0xcbf2_9ce4_8422_2325, step);
        let filter = filters.last_mut().unwrap();
        let before = *filter;
        for bit in (0..5).map(|probe| (hash >> (11 * probe)) as usize % 2048) {
            filter[bit / 8] |= 1 << (bit % 8);
        }
        in_last += usize::from(*filter != before);
    }
    let hex = const_hex::encode_upper(filters.as_flattened());
    format!("{}:{}:{in_last}:{hex}", bytes.len(), filters.len())
}
