//! How much memory is left to this process, by the machine, its cgroups and `ulimit`.

use std::hint::black_box;
use std::path::Path;

use sysinfo::{MemoryRefreshKind, Pid, ProcessRefreshKind, ProcessesToUpdate, System};

use super::{allocator, cgroup};

/// The bytes that this process may still take.
pub fn bytes_left() -> u64 {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    // macOS keeps little memory free, and compresses other programs' when one needs it.
    let in_machine = match cfg!(target_os = "macos") {
        true => system.total_memory().saturating_sub(own_memory().0),
        false => system.available_memory(),
    };
    let limits = [
        Some(in_machine).filter(|_| system.total_memory() > 0),
        cgroup::bytes_left(Path::new("/")),
        address_space_left(),
    ];
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// What `ulimit` leaves, if it sets a limit.
pub fn address_space_left() -> Option<u64> {
    // After a refused call, most of its memory is free again but still mapped. It may be
    // fragmented, so only half of it counts as available.
    let mapped = || own_memory().1.saturating_sub(allocator::kept_free() / 2);
    Some(address_space()?.saturating_sub(mapped()))
}

/// The part of [`address_space_left`] that is not mapped yet, and so can hold a block of any size.
/// Without a limit it is the largest number.
pub fn unmapped() -> usize {
    let left = address_space().map(|limit| limit.saturating_sub(own_memory().1));
    left.and_then(|left| left.try_into().ok()).unwrap_or(usize::MAX)
}

/// Whether `ulimit` leaves room for one block of `bytes`. The memory that was freed earlier may lie
/// in holes that are all too small, and only an attempt to allocate shows that.
pub fn has_room_for(bytes: usize) -> bool {
    let attempt = || {
        let mut block = Vec::<u8>::new();
        let has_room = block.try_reserve_exact(bytes).is_ok();
        // The compiler would otherwise leave out an allocation that is never used.
        black_box(block);
        has_room
    };
    bytes <= unmapped() / 4 * 3 || allocator::recoverable(attempt)
}

/// The lower of `ulimit -v` and `ulimit -d`, if either is set.
pub fn address_space() -> Option<u64> {
    #[cfg(unix)]
    let limits = [rlimit::Resource::AS, rlimit::Resource::DATA]
        .map(|kind| kind.get_soft().ok().filter(|&limit| limit != rlimit::INFINITY));
    #[cfg(not(unix))]
    let limits = [None::<u64>];
    limits.into_iter().flatten().min()
}

/// The bytes of this process that are resident, and those that are mapped.
fn own_memory() -> (u64, u64) {
    let (mut system, pid) = (System::new(), Pid::from_u32(std::process::id()));
    let only_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, only_memory);
    system.process(pid).map_or((0, 0), |it| (it.memory(), it.virtual_memory()))
}
