//! Reports progress to the user. Only the command line implements this.

pub trait Progress: Send + Sync {
    /// A step has begun, such as `("Building", "zlib for x86_64-linux-gnu")`.
    fn step(&self, verb: &str, subject: &str);

    /// Something that the user should read, though nothing has failed.
    fn note(&self, message: &str);

    /// A piece of a build's output, which also goes to its log.
    fn build_output(&self, bytes: &[u8]);

    /// A download has begun. It ends when the result is dropped.
    fn download(&self, name: &str, total: Option<u64>) -> Box<dyn Transfer>;
}

pub trait Transfer {
    fn set_position(&self, bytes: u64);
}
