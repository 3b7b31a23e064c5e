#include "formats/base/text_scanner.h"
#include "formats/base/workers.h"
#include "formats/part/packed_file.h"
#include "lib/check/part_checks.h"

#include <algorithm>

namespace parts {
namespace {

void verify_stored_bytes(const FileRange& range, const FileChecksum& listed) {
    constexpr uint64_t chunk_bytes = uint64_t{1} << 18;
    FileHasher hasher;
    bool only_zeros = true;
    Bytes chunk;
    while (hasher.size() < range.end) {
        chunk.resize(std::min(chunk_bytes, range.end - hasher.size()));
        range.file->read(hasher.size(), chunk.data(), chunk.size());
        hasher.update(view(chunk));
        only_zeros = only_zeros && view(chunk).find_first_not_of('\0') == std::string_view::npos;
    }
    if (hasher.hash() != listed.hash)
        throw hash_mismatch(only_zeros);
}

/// The size and the hash of what a file's blocks hold. A damaged block is an Error with its offset.
FileHasher hash_block_contents(BlockReader& blocks) {
    FileHasher hasher;
    while (!blocks.at_end()) {
        hasher.update(blocks.buffered());
        blocks.advance(blocks.buffered().size());
    }
    return hasher;
}

void verify_stream_file(const Part& part, const FileRange& range, const FileChecksum& listed) {
    BlockReader blocks(range.file, range.begin, range.end);
    blocks.hash_stored_bytes();
    FileHasher content;
    try {
        content = hash_block_contents(blocks);
    } catch (const Error& error) {
        // A codec that is refused leaves the file's own hash to check, and zeros deserve their own message.
        if (error.kind != ErrorKind::damaged || error.offset.value_or(0) == 0)
            verify_stored_bytes(range, listed);
        throw;
    }
    if (blocks.whole_hash() != listed.hash)
        throw hash_mismatch(false);
    // The uncompressed hash of a compact part's data is not that of its content.
    const bool hash_differs = !part.is_compact() && content.hash() != listed.uncompressed_hash;
    if (listed.is_compressed && (content.size() != listed.uncompressed_size || hash_differs))
        throw Error::damaged("the decompressed content does not match its size and hash in checksums.txt");
}

void verify_listed_file(const Part& part, const FileChecksum& listed) try {
    const FileRange range = part.open(listed.name);
    if (listed.name.ends_with(".bin"))
        verify_stream_file(part, range, listed);
    else
        verify_stored_bytes(range, listed);
} catch (Error& error) {
    error.file = part.path_of(listed.name); // In a backup, the bytes may lie under another part's name.
    throw;
}

void verify_metadata_version(const Part& part) {
    constexpr std::string_view file = "metadata_version.txt";
    if (const auto text = part.read_unlisted(file); text && !parse_decimal<int32_t>(text->substr(0, text->find('\n'))))
        throw Error::damaged("the file does not hold a number", "copy the file from a part of the same age")
            .in(part.path_of(file));
}

} // namespace

void for_each_piece(const Part& part, size_t count, const std::function<void(size_t)>& body) {
    constexpr uint64_t least_rows_to_share = 4096;
    if (part.rows >= least_rows_to_share)
        return parallel_for(count, body);
    for (size_t i = 0; i < count; ++i)
        body(i);
}

void check_file_list(const Part& part, FindingLog& log) {
    log.attempt(FindingKind::broken_file, [&] {
        for (const Error& fault : part.size_faults())
            log.add(FindingKind::broken_file, fault);
        for (const DirectoryEntry& entry : part.storage.list(part.directory))
            if (!entry.is_directory && !is_unlisted_by_design(entry.name) && part.checksums.find(entry.name) == nullptr)
                log.add(FindingKind::unlisted_file,
                        Error::damaged("checksums.txt does not list this file, so CHECK TABLE fails",
                                       "move the file out of the part")
                            .in(part.path_of(entry.name)));
    });
}

void check_file_contents(const Part& part, FindingLog& log) {
    const std::vector<FileChecksum>& files = part.checksums.files();
    for_each_piece(part, part.has_hashes ? files.size() : 0, [&](size_t i) {
        if (!files[i].name.ends_with(projection_suffix) && !log.is_damaged(files[i].name))
            log.attempt(FindingKind::broken_file, [&] { verify_listed_file(part, files[i]); });
    });
    for (const FileChecksum& file : files)
        if (file.name.ends_with(".packed"))
            log.attempt(FindingKind::broken_file, [&] { read_packed_index(*part.open(file.name).file); });
    log.attempt(FindingKind::broken_file, [&] { (void)part.read_ttl(); });
    log.attempt(FindingKind::broken_file, [&] { verify_metadata_version(part); });
    log.attempt(FindingKind::harmless_fault, [&] { (void)part.read_default_codec(); });
}

} // namespace parts
