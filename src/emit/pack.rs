//! Copying one commit's objects, and no others, into a pack of a new repository.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use gix::hash::Kind::Sha1;
use gix::odb::Handle;
use gix::parallel::InOrderIter;
use gix::progress::Discard;
use gix::zlib::Compression;
use gix_pack::data::output::count::objects::ObjectExpansion;
use gix_pack::data::output::{self, bytes::FromEntriesIter};
use gix_pack::data::{self, Version::V2, input};
use gix_pack::index;

use super::threads;
use crate::tree::Commit;

const OBJECTS_PER_SHARE: usize = 100;

/// Writes the pack and its index into `dir`. Every object is hashed on the way.
pub fn copy(commit: &Commit, dir: &Path) -> Result<()> {
    let mut source = commit.repository().objects.into_inner();
    source.prevent_pack_unload();
    let (objects, _) = output::count::objects_unthreaded(
        &source,
        &mut [Ok(commit.id)].into_iter(),
        &Discard,
        &|| false,
        ObjectExpansion::TreeContents,
    )?;
    let ids: Vec<_> = objects.iter().map(|object| object.id).collect();
    let (pack, index) = (dir.join("new.pack"), dir.join("new.idx"));
    let entries = write_pack(source, objects, &pack)?;
    let hash = write_index(&pack, entries, &index)?;
    let copied = index::File::at(&index, Sha1)?;
    ids.iter().try_for_each(|id| copied.lookup(id).map(drop).with_context(|| format!("object {id} is damaged")))?;
    // Windows renames no file that is mapped.
    drop(copied);
    fs::rename(pack, dir.join(format!("pack-{hash}.pack")))?;
    Ok(fs::rename(index, dir.join(format!("pack-{hash}.idx")))?)
}

/// What is packed already is copied as it is. Loose objects, and deltas against an object
/// outside the commit, are stored whole and not compressed. Returns where each one went.
fn write_pack(source: Handle, objects: Vec<output::Count>, path: &Path) -> Result<Vec<input::Entry>> {
    let total = objects.len();
    let options = output::entry::iter_from_counts::Options {
        thread_limit: Some(threads()),
        chunk_size: OBJECTS_PER_SHARE,
        compression: Compression::NONE,
        ..Default::default()
    };
    let mut written = Vec::with_capacity(total);
    let shares = output::entry::iter_from_counts(objects, source, Box::new(Discard), options)?;
    let shares = InOrderIter::from(shares).map(|share| {
        share.and_then(|share| share.iter().try_for_each(|entry| record(&mut written, entry)).map(|()| share))
    });
    let mut writer = FromEntriesIter::new(shares, BufWriter::new(File::create(path)?), total.try_into()?, V2, Sha1);
    writer.try_for_each(|result| result.map(drop))?;
    let trailer = writer.digest();
    drop(writer);
    written[total - 1].trailer = trailer;
    Ok(written)
}

/// Notes what the index needs, which saves inflating the whole pack just to find where its entries end.
fn record(written: &mut Vec<input::Entry>, entry: &output::Entry) -> gix::Result<()> {
    if entry.is_invalid() {
        return Err(gix::Error::from_boxed("an object is missing".into()));
    }
    let pack_offset = written.last().map_or(data::header::SIZE as u64, |last| last.pack_offset + last.bytes_in_pack());
    let header = entry.to_entry_header(V2, |base| pack_offset - written[base].pack_offset);
    let decompressed_size = entry.decompressed_size as u64;
    written.push(input::Entry {
        header,
        header_size: header.size(decompressed_size) as u16,
        pack_offset,
        compressed: None,
        compressed_size: entry.compressed_data.len() as u64,
        crc32: None,
        decompressed_size,
        trailer: None,
    });
    Ok(())
}

/// Returns the pack's hash.
fn write_index(pack: &Path, entries: Vec<input::Entry>, path: &Path) -> Result<gix::ObjectId> {
    let pack = data::File::at(pack, Sha1)?;
    let mut entries = entries.into_iter().map(|entry| {
        let crc32 = Some(pack.entry_crc32(entry.pack_offset, entry.bytes_in_pack() as usize));
        Ok(input::Entry { crc32, ..entry })
    });
    fn bytes_at<'a>(range: data::EntryRange, pack: &'a &data::File) -> Option<&'a [u8]> {
        pack.entry_slice(range)
    }
    let mut out = BufWriter::new(File::create(path)?);
    let outcome = index::write_data_iter_to_stream(
        index::Version::V2,
        || Ok((bytes_at, &pack)),
        &mut entries,
        Some(threads()),
        &mut Discard,
        &mut out,
        &|| false,
        Sha1,
        V2,
        Default::default(),
    )?;
    out.flush()?;
    Ok(outcome.data_hash)
}
