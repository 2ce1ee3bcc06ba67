//! Finding and reading the data of tensors.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use foldhash::HashMap;
use opwright_ir::Name;
use opwright_proto::stream::Extent;
use opwright_proto::{Unreachable, file_beside};
use opwright_report::{LFS_POINTER, is_lfs_pointer, quoted};

use crate::limits::MAX_OVERLAP;
use crate::tensor::listed_elements;
use crate::{Data, ElementType, External, Tensor};

/// The files of one model. Tensors that name the same bytes share them.
#[derive(Debug, Default)]
pub struct Weights {
    /// `None` for a model that was read from memory.
    model: Option<Arc<Path>>,
    locations: Vec<Name>,
    files: Mutex<HashMap<Name, Result<WeightFile, WeightError>>>,
    loaded: Mutex<HashMap<Place, Bytes>>,
    /// The file that was read last, which is mostly the next to be read too.
    open: Mutex<Option<(Arc<Path>, File)>>,
}

#[derive(Debug)]
struct WeightFile {
    path: Arc<Path>,
    size: u64,
    extents: foldhash::HashSet<Extent>,
    covered: u64,
}

/// Where a tensor's data was found.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Place {
    file: Arc<Path>,
    extent: Extent,
    /// The type of elements that are listed as numbers, and the bytes that they must take.
    listed: Option<(ElementType, u64)>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum WeightError {
    /// The file is not here, which is no fault of the model. The sentence names the file.
    Missing(String),
    /// A sentence about a file.
    File(String),
    /// What is wrong with the tensor. It reads on from the tensor's name.
    Tensor(String),
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn require_size(needed: u64, found: u64) -> Result<(), WeightError> {
    match found == needed {
        true => Ok(()),
        false => Err(WeightError::Tensor(format!("needs {needed} bytes, but has {found}"))),
    }
}

impl Weights {
    /// `locations` are the other files that the model names.
    pub fn new(model: Option<&Path>, locations: Vec<Name>) -> Self {
        Self { model: model.map(Arc::from), locations, ..Self::default() }
    }

    /// The different files that the model names, as written, in order of first use.
    pub fn locations(&self) -> &[Name] {
        &self.locations
    }

    /// Where those files are, or would be. They are not confined, so none may be opened.
    pub fn external_files(&self) -> Vec<PathBuf> {
        let folder = self.model.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        self.locations.iter().map(|location| folder.join(location.as_str())).collect()
    }

    /// A sentence for each of those files that is not here.
    pub fn missing_files(&self) -> Vec<String> {
        let mut files = lock(&self.files);
        let missing = |location: &Name| match files
            .entry(location.clone())
            .or_insert_with(|| self.open(location))
        {
            Err(WeightError::Missing(sentence)) => Some(sentence.clone()),
            _ => None,
        };
        self.locations.iter().filter_map(missing).collect()
    }

    /// Sees that a tensor's data is there and of the right size, without reading it. Data that the
    /// tensor holds has no place.
    pub fn find(&self, tensor: &Tensor) -> Result<Option<Place>, WeightError> {
        let needed = tensor.byte_count().ok_or_else(|| {
            WeightError::Tensor(format!("has the dims {:?}", tensor.dims.as_slice()))
        })?;
        let here = |extent: &Extent, listed| {
            self.model.clone().map(|file| Place { file, extent: extent.clone(), listed })
        };
        match &tensor.data {
            Data::Held(data) => require_size(needed, data.len() as u64).map(|()| None),
            Data::Raw(extent) => {
                require_size(needed, extent.end - extent.start).map(|()| here(extent, None))
            }
            Data::Listed { message, bytes } => require_size(needed, bytes.unwrap_or(needed))
                .map(|()| here(message, Some((tensor.element, needed)))),
            Data::External(external) => self.find_external(external, needed).map(Some),
        }
    }

    fn find_external(&self, external: &External, needed: u64) -> Result<Place, WeightError> {
        let size = |text: &Option<Name>, default| {
            text.as_ref().map_or(Ok(default), |text| text.parse::<u64>()).map_err(|_| {
                WeightError::Tensor("has an offset or length that is not a size".into())
            })
        };
        let (offset, location) = (size(&external.offset, 0)?, &external.location);
        require_size(needed, size(&external.length, needed)?)?;
        let mut files = lock(&self.files);
        let file = files.entry(location.clone()).or_insert_with(|| self.open(location));
        let file = file.as_mut().map_err(|error| error.clone())?;
        let extent = offset..offset.saturating_add(needed);
        let fault = |cause| WeightError::File(format!("{} {cause}", subject(location)));
        if extent.end > file.size {
            let size = file.size;
            return Err(fault(format!("is cut short: it has only {size} bytes")));
        }
        if !file.extents.contains(&extent) {
            if file.covered + needed > MAX_OVERLAP * file.size {
                return Err(fault(format!("has tensors that overlap over {MAX_OVERLAP} times")));
            }
            file.covered += needed;
            file.extents.insert(extent.clone());
        }
        Ok(Place { file: file.path.clone(), extent, listed: None })
    }

    fn open(&self, location: &str) -> Result<WeightFile, WeightError> {
        let sentence = |cause: &Unreachable| format!("{} {cause}", subject(location));
        let found = self.model.as_deref().map(|model| file_beside(model, location));
        let (path, size) = found.unwrap_or(Err(Unreachable::Missing)).map_err(|why| match why {
            Unreachable::Missing => WeightError::Missing(sentence(&why)),
            _ => WeightError::File(sentence(&why)),
        })?;
        let path = Arc::from(path);
        let head = self.read_extent(&path, 0..size.min(256));
        if is_lfs_pointer(&head.map_err(|error| WeightError::File(sentence(&error.into())))?) {
            let subject = subject(location);
            return Err(WeightError::Missing(format!("{subject} is missing: {LFS_POINTER}")));
        }
        Ok(WeightFile { path, size, extents: Default::default(), covered: 0 })
    }

    /// The little-endian elements at a place that [`find`](Self::find) gave.
    pub fn read(&self, place: &Place) -> Result<Bytes, WeightError> {
        if let Some(data) = lock(&self.loaded).get(place) {
            return Ok(data.clone());
        }
        let mut data = self.read_extent(&place.file, place.extent.clone()).map_err(|error| {
            WeightError::File(format!("{} cannot be read: {error}", place.file.display()))
        })?;
        if let Some((element, needed)) = place.listed {
            data = listed_elements(&data, element)
                .map_err(|damage| WeightError::Tensor(format!("is damaged: {}", damage.cause)))?;
            require_size(needed, data.len() as u64)?;
        }
        lock(&self.loaded).insert(place.clone(), data.clone());
        Ok(data)
    }

    fn read_extent(&self, path: &Arc<Path>, extent: Extent) -> io::Result<Bytes> {
        let length = usize::try_from(extent.end - extent.start).map_err(io::Error::other)?;
        let mut data = Vec::new();
        data.try_reserve_exact(length)?;
        data.resize(length, 0);
        let mut open = lock(&self.open);
        let (_, file) = match &mut *open {
            Some(last) if Arc::ptr_eq(&last.0, path) => last,
            other => other.insert((path.clone(), File::open(path)?)),
        };
        file.seek(SeekFrom::Start(extent.start))?;
        file.read_exact(&mut data).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("it has shrunk"),
            _ => error,
        })?;
        Ok(data.into())
    }

    /// Finds and reads a tensor's little-endian elements.
    pub fn load(&self, tensor: &Tensor) -> Result<Bytes, WeightError> {
        match (self.find(tensor)?, &tensor.data) {
            (Some(place), _) => self.read(&place),
            (None, Data::Held(data)) => Ok(data.clone()),
            (None, _) => Err(WeightError::Tensor("belongs to another model".into())),
        }
    }
}

impl WeightError {
    /// The whole sentence, for the tensor called `name`.
    pub fn about(&self, name: &str) -> String {
        match self {
            Self::Missing(sentence) | Self::File(sentence) => sentence.clone(),
            Self::Tensor(cause) => format!("tensor {} {cause}", quoted(name)),
        }
    }
}

fn subject(location: &str) -> String {
    format!("the external data {}", quoted(location))
}
