//! A commit of a git repository, read without a checkout, from any number of threads.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, RwLock};

use anyhow::{Context, Result};
use gix::objs::tree::Entry as GitEntry;
use gix::objs::{Data, TreeRef};
use gix::{ObjectId, Repository, ThreadSafeRepository};
use gix_pack::cache::lru::StaticLinkedList;

use super::{Entry, Error, SIZE_LIMIT, Tree};

/// Enough for the small files that are deltas of each other, such as manifests.
const DELTA_BASES_SIZE: usize = 256 << 10;

pub struct Commit {
    repository: RwLock<ThreadSafeRepository>,
    pub id: ObjectId,
    /// The tag's real name, if the commit was named by a tag.
    pub tag: Option<String>,
    pub tree: ObjectId,
    pub time: gix::date::Time,
    /// Handles that no thread is using. Each remembers the bases of the deltas that it has resolved.
    idle: Mutex<Vec<Repository>>,
    /// The directories that have been read, by path.
    dirs: RwLock<HashMap<String, Arc<[GitEntry]>>>,
}

impl Commit {
    pub fn new(repository: Repository, id: ObjectId, tag: Option<String>) -> Result<Self> {
        let bytes = load(&repository, id).with_context(|| format!("cannot read the commit {id}"))?;
        let commit = gix::objs::CommitRef::from_bytes(&bytes, id.kind())?;
        let (tree, time) = (commit.tree(), commit.time()?);
        Ok(Self {
            repository: repository.into_sync().into(),
            id,
            tag,
            tree,
            time,
            idle: Mutex::default(),
            dirs: RwLock::default(),
        })
    }

    /// A handle for the calling thread. All handles share the open packs.
    pub fn repository(&self) -> Repository {
        self.repository.read().unwrap().to_thread_local()
    }

    fn with_handle<T>(&self, read: impl FnOnce(&Repository) -> T) -> T {
        let idle = self.idle.lock().unwrap().pop();
        let handle = idle.unwrap_or_else(|| {
            let mut handle = self.repository();
            handle.objects.set_pack_cache(|| Box::new(StaticLinkedList::<64>::new(DELTA_BASES_SIZE)));
            handle
        });
        let result = read(&handle);
        self.idle.lock().unwrap().push(handle);
        result
    }

    /// The tag, or else the abbreviated id.
    pub fn name(&self) -> String {
        self.tag.clone().unwrap_or_else(|| self.id.to_hex_with_len(12).to_string())
    }

    fn entry(&self, path: &str) -> Result<Option<GitEntry>> {
        let (dir, name) = path.rsplit_once('/').unwrap_or(("", path));
        Ok(self.entries(dir)?.iter().find(|entry| entry.filename == name).cloned())
    }

    fn entries(&self, dir: &str) -> Result<Arc<[GitEntry]>> {
        if let Some(known) = self.dirs.read().unwrap().get(dir) {
            return Ok(known.clone());
        }
        let id = match dir {
            "" => Some(self.tree),
            _ => self.entry(dir)?.filter(|entry| entry.mode.is_tree()).map(|entry| entry.oid),
        };
        let Some(id) = id else { return Ok(Arc::default()) };
        let bytes = self.with_handle(|handle| load(handle, id))?;
        let entries: Arc<[_]> = TreeRef::from_bytes(&bytes, id.kind())?.into_owned().entries.into();
        self.dirs.write().unwrap().insert(dir.into(), entries.clone());
        Ok(entries)
    }

    fn unreadable(&self, path: &str) -> String {
        format!("cannot read /{path} at {}; is the clone partial or damaged?", self.name())
    }
}

/// An object's bytes, checked against its id.
fn load(repository: &Repository, id: ObjectId) -> Result<Vec<u8>> {
    let object = repository.find_object(id)?;
    Data { kind: object.kind, object_hash: id.kind(), data: &object.data }.verify_checksum(&id)?;
    // The handle's own buffer has room for deltas, and serves the next object.
    Ok(object.data.clone())
}

impl Tree for Commit {
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let context = || self.unreadable(path);
        let Some(entry) = self.entry(path).with_context(context)?.filter(|entry| entry.mode.is_blob_or_symlink())
        else {
            return Ok(None);
        };
        if entry.mode.is_link() {
            return Err(Error::LinkLeadsOut { path: path.into() }.into());
        }
        self.with_handle(|handle| {
            if handle.find_header(entry.oid).with_context(context)?.size() > SIZE_LIMIT {
                return Err(Error::TooLarge { path: path.into() }.into());
            }
            load(handle, entry.oid).map(Some).with_context(context)
        })
    }

    fn let_go(&self) {
        let mut repository = self.repository.write().unwrap();
        if let Ok(unopened) = gix::odb::Store::try_from(&*repository.objects) {
            repository.objects = unopened.into();
            self.idle.lock().unwrap().clear();
        }
    }

    fn replaceable_link(&self, path: &str) -> Result<Option<String>> {
        let Some(link) = self.entry(path)?.filter(|entry| entry.mode.is_link()) else { return Ok(None) };
        Ok(String::from_utf8(self.with_handle(|handle| load(handle, link.oid))?).ok().filter(|to| !to.contains('\n')))
    }

    fn list(&self, dir: &str) -> Result<Vec<Entry>> {
        let entry = |entry: &GitEntry| Entry {
            name: entry.filename.to_string(),
            is_link: entry.mode.is_link(),
            is_dir: entry.mode.is_tree(),
        };
        Ok(self.entries(dir).with_context(|| self.unreadable(dir))?.iter().map(entry).collect())
    }
}
