#include "formats/base/text_scanner.h"
#include "formats/base/unless_damaged.h"
#include "formats/part/known_files.h"
#include "formats/part/packed_file.h"
#include "lib/check/part_checks.h"

#include <fmt/core.h>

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

void verify_listed_file(const Part& part, const FileChecksum& listed, bool blocks_are_sound) try {
    const FileRange range = part.open(listed.name);
    if (listed.name.ends_with(".bin") && !blocks_are_sound)
        verify_stream_file(part, range, listed);
    else
        verify_stored_bytes(range, listed);
} catch (Error& error) {
    error.file = part.path_of(listed.name); // In a backup, the bytes may lie under another part's name.
    throw;
}

/// The files that no checksum covers, and that a server parses all the same.
void check_unlisted_records(const Part& part, FindingLog& log) {
    log.attempt(FindingKind::broken_file, [&] {
        constexpr std::string_view file = "metadata_version.txt";
        if (const auto text = part.read_unlisted(file);
            text && !parse_decimal<int32_t>(text->substr(0, text->find('\n'))))
            throw Error::damaged("the file does not hold a number", "copy the file from a part of the same age")
                .in(part.path_of(file));
    });
    log.attempt(FindingKind::broken_table_file, [&] {
        constexpr std::string_view file = "txn_version.txt";
        if (const auto text = part.read_unlisted(file); text && !text->starts_with("version: "))
            throw Error::damaged("the file does not hold a transaction's record, so the table does not load",
                                 "move it out of the part, whose rows then count as committed")
                .in(part.path_of(file));
    });
    log.attempt(FindingKind::harmless_fault, [&] { (void)part.read_default_codec(); });
}

/// The reader holds each column's first substream against its mark. This covers the marks of the others.
void verify_compact_marks(const Part& part) {
    const auto compact = part.compact_data();
    Position last;
    for (size_t mark = 0; mark < part.granule_count(); ++mark) {
        for (size_t slot = 0; slot < compact->marks.slots(); ++slot) {
            const Position next = compact->marks.position(mark, slot);
            if (std::tie(next.block, next.offset) < std::tie(last.block, last.offset) || next.block > compact->data.end)
                throw Error::damaged(fmt::format("the positions of mark {} are out of order", mark))
                    .in(part.path_of("data" + part.mark_format.extension()));
            last = next;
        }
    }
}

/// Every listed file that decoding has not already held against its hashes.
void check_hashes(const Part& part, const std::vector<DecodedColumn>& decoded, bool all_decoded, FindingLog& log) {
    std::set<std::string_view> verified;
    for (const DecodedColumn& column : decoded)
        verified.insert(column.verified_files.begin(), column.verified_files.end());
    const std::vector<FileChecksum>& files = part.checksums.files();
    for_each_piece(part, part.has_hashes ? files.size() : 0, [&](size_t i) {
        const std::string& name = files[i].name;
        if (!name.ends_with(projection_suffix) && !verified.contains(name) && !log.is_damaged(name))
            log.attempt(FindingKind::broken_file,
                        [&] { verify_listed_file(part, files[i], all_decoded && part.is_compact()); });
    });
    for (const FileChecksum& file : files)
        if (file.name.ends_with(".packed"))
            log.attempt(FindingKind::broken_file, [&] { read_packed_index(*part.open(file.name).file); });
}

/// Releases add files beside checksums.txt, and one of them marks deleted rows. So only a name that is known, or that
/// no server would choose, is certain to be a stray.
bool may_be_newer_record(std::string_view name) {
    constexpr std::string_view of_copies[] = {".bak", ".orig", ".old", ".swp", ".tmp"};
    const size_t dot = name.find('.');
    const auto is_plain = [](char c) {
        return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '.' || c == '%';
    };
    return dot != 0 && dot != std::string_view::npos && std::ranges::all_of(name, is_plain) && !is_known_file(name) &&
           std::ranges::none_of(of_copies, [&](std::string_view ending) { return name.ends_with(ending); });
}

} // namespace

Error weigh_decoding_failure(const Part& part, size_t column, const Error& failure) {
    const FileChecksum* listed = part.has_hashes ? part.checksums.find(base_name(failure.file)) : nullptr;
    if (failure.kind != ErrorKind::damaged || listed == nullptr ||
        !contains_type(*(*part.columns)[column].type, TypeId::AggregateFunction))
        return failure;
    Error weighed = failure;
    unless_damaged([&] {
        verify_listed_file(part, *listed, false);
        weighed =
            Error::refused(failure.cause + "; the file matches its checksums, so its states have an unknown layout");
    });
    return weighed;
}

void check_file_list(const Part& part, FindingLog& log) {
    log.attempt(FindingKind::broken_file, [&] {
        for (const Error& fault : part.size_faults())
            log.add(FindingKind::broken_file, fault);
        for (const DirectoryEntry& entry : part.storage.list(part.directory)) {
            if (is_unlisted_by_design(entry.name) || part.checksums.find(entry.name) != nullptr ||
                (entry.is_directory && entry.name.ends_with(projection_suffix)))
                continue;
            const Error fault = may_be_newer_record(entry.name)
                                    ? Error::refused("this file is unknown, and checksums.txt does not list it",
                                                     "unless a newer server wrote it, it fails CHECK TABLE")
                                    : Error::damaged("checksums.txt does not list this file, so CHECK TABLE fails",
                                                     "move the file out of the part");
            log.add(FindingKind::unlisted_file, fault.in(part.path_of(entry.name)));
        }
    });
    for (const std::string& name : unknown_files(part))
        log.not_checked(name + ": this kind of file is unknown, so it is only held against checksums.txt");
}

bool check_content(const Part& part, bool is_readable, const TableDefinition* table, const RowChecks& checks,
                   FindingLog& log, const std::function<void(double)>& advance) {
    std::vector<RowCheck*> watching;
    for (const auto& check : checks)
        watching.push_back(check.get());
    const auto decoded = is_readable ? scan_part(part, table, watching, advance) : std::vector<DecodedColumn>();
    const bool all_decoded =
        is_readable && std::ranges::none_of(decoded, [](const DecodedColumn& one) { return one.failure.has_value(); });

    // Of each file the log keeps the first fault, and a wrong hash is the plainest cause.
    check_hashes(part, decoded, all_decoded, log);
    log.attempt(FindingKind::broken_file, [&] { (void)part.read_ttl(); });
    check_unlisted_records(part, log);
    for (size_t i = 0; i < decoded.size(); ++i) {
        if (decoded[i].failure && part.columns->refusal(i) == nullptr)
            log.attempt(FindingKind::broken_file, [&] { throw weigh_decoding_failure(part, i, *decoded[i].failure); });
        for (const Error& error : decoded[i].wrong_marks)
            log.add(FindingKind::wrong_marks, error);
    }
    if (is_readable && part.is_compact())
        log.attempt(FindingKind::wrong_marks, [&] { verify_compact_marks(part); });
    if (part.granules_guessed)
        log.not_checked("marks without row counts, which need the table's index_granularity",
                        "give the table's definition");
    for (const auto& check : checks)
        if (check->fault)
            log.add(check->kind, *check->fault);
    return all_decoded;
}

} // namespace parts
