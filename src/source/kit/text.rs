//! Names as structures on a medium hold them.

/// What precedes the first NUL.
pub fn until_nul(field: &[u8]) -> &[u8] {
    &field[..memchr::memchr(0, field).unwrap_or(field.len())]
}

/// As UTF-8. An unpaired surrogate is kept, as WTF-8.
pub fn utf16(units: impl IntoIterator<Item = u16>) -> Vec<u8> {
    let mut text = Vec::new();
    for decoded in char::decode_utf16(units) {
        match decoded.map_err(|lone| lone.unpaired_surrogate()) {
            Ok(character) => text.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            Err(unit) => {
                text.extend([0xed, 0x80 | (unit >> 6 & 0x3f) as u8, 0x80 | (unit & 0x3f) as u8])
            }
        }
    }
    text
}

/// As [`utf16`], from little-endian bytes.
pub fn utf16_le(bytes: &[u8]) -> Vec<u8> {
    utf16(bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes))
}

pub fn utf16_be(bytes: &[u8]) -> Vec<u8> {
    utf16(bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes))
}

/// Text in the character set of the IBM PC, which FAT's short names and old zip files use.
pub fn code_page_437(bytes: &[u8]) -> String {
    const UPPER_HALF: &str = "ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥₧ƒáíóúñÑªº¿⌐¬½¼¡«»\
        ░▒▓│┤╡╢╖╕╣║╗╝╜╛┐└┴┬├─┼╞╟╚╔╩╦╠═╬╧╨╤╥╙╘╒╓╫╪┘┌█▄▌▐▀\
        αßΓπΣσµτΦΘΩδ∞φε∩≡±≥≤⌠⌡÷≈°∙·√ⁿ²■\u{a0}";
    let upper = |byte: u8| UPPER_HALF.chars().nth(byte.checked_sub(0x80)?.into());
    bytes.iter().map(|&byte| upper(byte).unwrap_or(byte.into())).collect()
}
