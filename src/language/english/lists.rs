//! The word lists, which are text files beside this one and are compiled in.

/// The lines of a list that are neither empty nor comments, each as its columns. A `|` ends a
/// column, and a comment begins with `# `.
pub fn rows(list: &str) -> impl Iterator<Item = Vec<&str>> {
    let lines = list.lines().filter(|line| !line.trim().is_empty() && !line.starts_with("# "));
    lines.map(|line| line.split('|').map(str::trim).collect())
}
