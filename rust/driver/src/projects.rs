//! Reading the files of operator projects, on all cores.

use std::io;
use std::path::PathBuf;

use opwright_cann::limits::MAX_FILE_BYTES;
use opwright_cann::{Document, Projects};
use opwright_oplist::{Interrupted, Run, in_order};

use crate::File;
use crate::file::read_head;

/// A task this large is worth a lock, and a small project starts no thread.
const FILES_PER_TASK: usize = 16;

/// Reads those of `files` that have a [`medium`](crate::Kind::medium). One that cannot be read does
/// not stop the others.
pub fn read_projects(
    files: &[File],
    run: &mut Run,
) -> Result<(Projects, Vec<(PathBuf, io::Error)>), Interrupted> {
    let files = Vec::from_iter(files.iter().filter_map(|it| Some((&it.path, it.kind.medium()?))));
    let tasks = Vec::from_iter(files.chunks(FILES_PER_TASK));
    let read = |(): &mut (), task: usize| {
        Vec::from_iter(tasks[task].iter().map(|&(path, medium)| {
            // One byte too many lets the reader see that a file is past the limit.
            let bytes =
                read_head(path, MAX_FILE_BYTES + 1).map_err(|cause| (path.clone(), cause))?;
            Ok(Document::read(bytes, path, medium))
        }))
    };
    let (mut documents, mut failures) = (Vec::new(), Vec::new());
    in_order(
        tasks.len(),
        run.threads.get(),
        || (),
        read,
        |(), _, outcomes| {
            for outcome in outcomes {
                match outcome {
                    Ok(document) => documents.push(document),
                    Err(failure) => failures.push(failure),
                }
            }
            if (run.should_stop)() { Err(Interrupted) } else { Ok(()) }
        },
    )?;
    Ok((Projects::new(documents), failures))
}
