//! The memory limits of Linux's control groups, by which containers and SLURM confine a process.
//!
//! A process belongs to one group, and the limit of every group above it holds too. Version 1 of
//! the interface has a tree of groups for each resource, and version 2 has one tree for all.

use std::fs;
use std::path::{Path, PathBuf};

/// The names under which one version of the interface gives its figures.
struct Interface {
    /// Where the tree is usually mounted.
    mount: &'static str,
    limits: &'static [&'static str],
    usage: &'static str,
    /// The keys in `memory.stat` of the memory that processes hold, and (in `cache`) of the cached
    /// files, which the kernel can drop.
    held: &'static str,
    cache: [&'static str; 2],
}

const V1: Interface = Interface {
    mount: "/sys/fs/cgroup/memory",
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    held: "total_rss",
    cache: ["total_active_file", "total_inactive_file"],
};

const V2: Interface = Interface {
    mount: "/sys/fs/cgroup",
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    held: "anon",
    cache: ["active_file", "inactive_file"],
};

/// Version 1 writes a number near 2^63 for a group without a limit.
const NO_LIMIT: u64 = 1 << 62;

/// The bytes left under the tightest limit on this process, if it has one. Memory that other
/// processes in the same groups hold counts as used. `root` is `/`, except in tests.
pub fn bytes_left(root: &Path) -> Option<u64> {
    let mounts = read(&root.join("proc/self/mountinfo"));
    let mut left = Vec::new();
    for line in read(&root.join("proc/self/cgroup")).lines() {
        let (resources, group) = line.split_once(':')?.1.split_once(':')?;
        let interface = match resources {
            "" => &V2,
            _ if resources.split(',').any(|name| name == "memory") => &V1,
            _ => continue,
        };
        let mounted = mounts.lines().filter_map(|line| mount_of(line, resources.is_empty()));
        let mut folders = Vec::<PathBuf>::new();
        for (top, mount) in mounted.chain([("/", interface.mount)]) {
            // A container sees only the part of the tree from its own group down.
            let below = Path::new(group).strip_prefix(top).unwrap_or(Path::new(""));
            let mount = root.join(mount.trim_start_matches('/'));
            folders.extend(below.ancestors().map(|group| mount.join(group)));
        }
        folders.sort_unstable();
        folders.dedup();
        left.extend(folders.iter().filter_map(|folder| interface.bytes_left(folder)));
    }
    left.into_iter().min()
}

/// If a line of `mountinfo` mounts the tree of memory cgroups, returns the group at the top of the
/// mount and the mount point.
fn mount_of(line: &str, is_v2: bool) -> Option<(&str, &str)> {
    let (place, kind) = line.split_once(" - ")?;
    let is_wanted = match kind.split(' ').collect::<Vec<_>>()[..] {
        ["cgroup2", ..] => is_v2,
        ["cgroup", _, options] => !is_v2 && options.split(',').any(|name| name == "memory"),
        _ => false,
    };
    let mut fields = place.split(' ').skip(3);
    fields.next().zip(fields.next()).filter(|_| is_wanted)
}

impl Interface {
    /// What is left under the limit of the group in this folder, if it has one.
    fn bytes_left(&self, folder: &Path) -> Option<u64> {
        let number = |name: &str| read(&folder.join(name)).trim().parse::<u64>().ok();
        let limit = self.limits.iter().filter_map(|name| number(name)).min();
        let limit = limit.filter(|&limit| limit < NO_LIMIT)?;
        let statistics = read(&folder.join("memory.stat"));
        let statistic = |name: &str| {
            let mut rows = statistics.lines().filter_map(|line| line.split_once(' '));
            rows.find(|row| row.0 == name).and_then(|row| row.1.parse().ok()).unwrap_or(0_u64)
        };
        let cache = self.cache.into_iter().map(statistic).sum();
        let used = number(self.usage).unwrap_or(0).saturating_sub(cache);
        Some(limit.saturating_sub(used.max(statistic(self.held))))
    }
}

/// The text of a file, or nothing if it cannot be read.
fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is left in a mock file system that has these files.
    fn left(name: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = std::env::temp_dir().join(format!("pcfgrs-{name}-{}", std::process::id()));
        for (path, text) in files {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        let left = bytes_left(&root);
        fs::remove_dir_all(root).unwrap();
        left
    }

    #[test]
    fn version_2_has_the_limit_of_a_group_above() {
        let files = [
            ("proc/self/cgroup", "0::/slurm/job_7/step_0\n"),
            ("sys/fs/cgroup/slurm/memory.max", "256000\n"),
            ("sys/fs/cgroup/slurm/job_7/memory.max", "4000\n"),
            ("sys/fs/cgroup/slurm/job_7/memory.current", "3500\n"),
            (
                "sys/fs/cgroup/slurm/job_7/memory.stat",
                "anon 900\nactive_file 500\ninactive_file 2000\n",
            ),
            ("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n"),
            ("sys/fs/cgroup/slurm/job_8/memory.max", "10\n"),
        ];
        assert_eq!(left("v2", &files), Some(3000));
    }

    #[test]
    fn other_jobs_may_fill_a_larger_group() {
        let files = [
            ("proc/self/cgroup", "0::/user/job\n"),
            ("sys/fs/cgroup/user/memory.high", "8000\n"),
            ("sys/fs/cgroup/user/memory.current", "7500\n"),
            ("sys/fs/cgroup/user/job/memory.max", "4000\n"),
        ];
        assert_eq!(left("shared", &files), Some(500));
    }

    #[test]
    fn version_1_has_a_tree_for_memory() {
        let files = [
            ("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step_0\n0::/\n"),
            ("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"),
            ("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "10\n"),
            ("sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "4000\n"),
            ("sys/fs/cgroup/memory/slurm/job_7/memory.usage_in_bytes", "1500\n"),
            (
                "sys/fs/cgroup/memory/slurm/job_7/memory.stat",
                "inactive_file 1\ntotal_inactive_file 500\n",
            ),
        ];
        assert_eq!(left("v1", &files), Some(3000));
        assert_eq!(left("unlimited", &files[..2]), None);
    }

    #[test]
    fn a_container_mounts_a_part_of_the_tree_anywhere() {
        let files = [
            ("proc/self/cgroup", "4:memory:/docker/ab/worker\n"),
            (
                "proc/self/mountinfo",
                "40 36 0:36 /docker/ab /cg rw shared:1 - cgroup cgroup rw,memory\n",
            ),
            ("cg/memory.limit_in_bytes", "4000\n"),
            ("cg/worker/memory.limit_in_bytes", "2000\n"),
        ];
        assert_eq!(left("container", &files), Some(2000));
        assert_eq!(left("bare", &files[1..]), None);
    }
}
