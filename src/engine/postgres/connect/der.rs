//! As much of a certificate's encoding as is needed for the two fields that webpki doesn't give.

/// The contents of the first element, if under 64 KiB, and what follows it.
pub(super) fn element(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    match bytes {
        [_, length @ ..=0x7F, rest @ ..] | [_, 0x81, length, rest @ ..] => {
            rest.split_at_checked(usize::from(*length))
        }
        [_, 0x82, high, low, rest @ ..] => {
            rest.split_at_checked(u16::from_be_bytes([*high, *low]).into())
        }
        _ => None,
    }
}
