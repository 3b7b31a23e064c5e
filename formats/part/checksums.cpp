#include "formats/part/checksums.h"

#include "formats/base/quoting.h"
#include "formats/base/text_scanner.h"
#include "formats/codec/block_reader.h"
#include "formats/codec/block_writer.h"
#include "formats/column/streams/unknown_version.h"
#include "formats/storage/file.h"

#include <algorithm>
#include <bit>

// Must agree with ClickHouse's MergeTreeDataPartChecksums.

namespace parts {
namespace {

constexpr std::string_view checksums_header = "checksums format version: ";
constexpr size_t checksums_block_bytes = size_t{1} << 16;

Hash128 scan_decimal_hash(TextScanner& in) {
    const uint64_t low = in.number_until(' ');
    return {low, in.number_until('\n')};
}

std::vector<FileChecksum> parse_text_checksums(TextScanner& in) {
    const uint64_t count = in.number_until(' ');
    in.expect("files:\n");
    std::vector<FileChecksum> files;
    while (files.size() < count) {
        FileChecksum& file = files.emplace_back();
        file.name = in.until('\n');
        in.expect("\tsize: ");
        file.size = in.number_until('\n');
        in.expect("\thash: ");
        file.hash = scan_decimal_hash(in);
        in.expect("\tcompressed: ");
        file.is_compressed = in.number_until('\n') != 0;
        if (file.is_compressed) {
            in.expect("\tuncompressed size: ");
            file.uncompressed_size = in.number_until('\n');
            in.expect("\tuncompressed hash: ");
            file.uncompressed_hash = scan_decimal_hash(in);
        }
    }
    in.expect_end();
    return files;
}

std::vector<FileChecksum> parse_binary_checksums(std::string_view body) {
    constexpr size_t least_entry_bytes = 20;
    ByteReader in(body);
    const uint64_t count = in.read_varint();
    std::vector<FileChecksum> files;
    files.reserve(std::min<uint64_t>(count, body.size() / least_entry_bytes));
    while (files.size() < count) {
        FileChecksum& file = files.emplace_back();
        file.name = in.read_string();
        file.size = in.read_varint();
        file.hash = in.read<Hash128>();
        file.is_compressed = in.read<uint8_t>() != 0;
        if (file.is_compressed) {
            file.uncompressed_size = in.read_varint();
            file.uncompressed_hash = in.read<Hash128>();
        }
    }
    if (!in.at_end())
        throw Error::damaged("bytes follow the last entry");
    return files;
}

constexpr size_t least_hashed_files = 64;

/// The slot that holds the name, or the free one where it belongs.
size_t slot_of_name(std::span<const uint32_t> slots, std::span<const FileChecksum> files, std::string_view name) {
    size_t slot = city_hash64(name) & (slots.size() - 1);
    while (slots[slot] != 0 && files[slots[slot] - 1].name != name)
        slot = (slot + 1) & (slots.size() - 1);
    return slot;
}

auto first_checksum_from(const std::vector<FileChecksum>& files, std::string_view name) {
    return std::ranges::partition_point(files, [name](const FileChecksum& file) { return file.name < name; });
}

} // namespace

Checksums::Checksums(std::vector<FileChecksum> files) : files_(std::move(files)) {
    if (!std::ranges::is_sorted(files_, {}, &FileChecksum::name))
        std::ranges::sort(files_, {}, &FileChecksum::name);
    for (size_t i = 0; i < files_.size(); ++i) {
        if (!is_plain_file_name(files_[i].name))
            throw Error::damaged("the entry " + quote(files_[i].name) + " is not the name of a file in the part");
        if (i != 0 && files_[i].name == files_[i - 1].name)
            throw Error::damaged(quote(files_[i].name) + " is listed twice");
    }
    if (files_.size() < least_hashed_files)
        return;
    by_name_.resize(std::bit_ceil(2 * files_.size()));
    for (uint32_t i = 0; i < files_.size(); ++i)
        by_name_[slot_of_name(by_name_, files_, files_[i].name)] = i + 1;
}

Checksums Checksums::parse(std::string_view text) {
    TextScanner in(text);
    in.expect(checksums_header);
    switch (const uint64_t version = in.number_until('\n')) {
    case 2: return Checksums(parse_text_checksums(in));
    case 3: return Checksums(parse_binary_checksums(in.rest()));
    case 4: return Checksums(parse_binary_checksums(decompress_all(in.rest())));
    default: throw unknown_version(version, "this file");
    }
}

std::string Checksums::serialize() const {
    Bytes body;
    put_varint(body, files_.size());
    for (const FileChecksum& file : files_) {
        put_string(body, file.name);
        put_varint(body, file.size);
        put(body, file.hash);
        put<uint8_t>(body, file.is_compressed ? 1 : 0);
        if (file.is_compressed) {
            put_varint(body, file.uncompressed_size);
            put(body, file.uncompressed_hash);
        }
    }
    const CodecChain lz4 = CodecChain::parse("LZ4");
    return std::string(checksums_header).append("4\n") +
           compress_all(Compressor(lz4, lz4, nullptr), view(body), checksums_block_bytes);
}

const FileChecksum* Checksums::find(std::string_view name) const {
    if (!by_name_.empty()) {
        const uint32_t place = by_name_[slot_of_name(by_name_, files_, name)];
        return place != 0 ? &files_[place - 1] : nullptr;
    }
    const auto found = first_checksum_from(files_, name);
    return found != files_.end() && found->name == name ? &*found : nullptr;
}

bool Checksums::has_name_starting_with(std::string_view prefix) const {
    const auto found = first_checksum_from(files_, prefix);
    return found != files_.end() && found->name.starts_with(prefix);
}

uint64_t Checksums::total_size() const {
    uint64_t total = 0;
    for (const FileChecksum& file : files_)
        total += file.size;
    return total;
}

FileChecksum Checksums::as_projection_entry(std::string_view projection) const {
    Bytes hashed;
    for (const FileChecksum& file : files_) {
        put<uint64_t>(hashed, file.name.size());
        put_bytes(hashed, file.name);
        put(hashed, file.hash);
    }
    return {.name = std::string(projection).append(projection_suffix),
            .size = total_size(),
            .hash = sip_hash128(view(hashed))};
}

} // namespace parts
