#include "lib/snapshot/snapshot_file.h"

#include "formats/base/byte_reader.h"
#include "formats/codec/block_reader.h"
#include "formats/codec/block_writer.h"

#include <array>
#include <fmt/core.h>

namespace parts {
namespace {

constexpr uint64_t header_bytes = snapshot_file_magic.size() + sizeof(snapshot_format_version);

// One list of members serves both directions.
void transfer(auto& io, auto& setting)
    requires std::same_as<std::remove_cvref_t<decltype(setting)>, Setting>
{
    io(setting.name, setting.value);
}

void transfer(auto& io, auto& member)
    requires std::same_as<std::remove_cvref_t<decltype(member)>, SnapshotMember>
{
    io(member.path, member.place, member.size, member.offset, member.bytes);
}

void transfer(auto& io, auto& table)
    requires std::same_as<std::remove_cvref_t<decltype(table)>, SnapshotTable>
{
    io(table.name.database, table.name.name, table.definition, table.has_parts, table.parts, table.mutations,
       table.incomplete, table.members);
}

void transfer(auto& io, auto& contents)
    requires std::same_as<std::remove_cvref_t<decltype(contents)>, SnapshotContents>
{
    io(contents.timezone, contents.merge_tree_defaults, contents.tables);
}

struct ContentsWriter {
    Bytes out;

    void operator()(const auto&... items) { (write(items), ...); }

    template <class Item>
    void write(const Item& item) {
        if constexpr (std::is_scalar_v<Item>) {
            put_varint(out, static_cast<uint64_t>(item));
        } else if constexpr (std::same_as<Item, std::string>) {
            put_string(out, item);
        } else if constexpr (std::ranges::range<Item>) {
            put_varint(out, item.size());
            for (const auto& element : item)
                write(element);
        } else {
            transfer(*this, item);
        }
    }
};

struct ContentsReader {
    ByteReader& in;

    void operator()(auto&... items) { (read(items), ...); }

    template <class Item>
    void read(Item& item) {
        if constexpr (std::is_scalar_v<Item>) {
            item = static_cast<Item>(in.read_varint());
        } else if constexpr (std::same_as<Item, std::string>) {
            item = in.read_string();
        } else if constexpr (std::ranges::range<Item>) {
            for (uint64_t left = in.read_varint(); left != 0; --left)
                read(item.emplace_back());
        } else {
            transfer(*this, item);
        }
    }
};

template <class Number>
Number read_number_at(const ReadableFile& file, uint64_t offset) {
    std::array<char, sizeof(Number)> bytes{};
    file.read(offset, bytes.data(), bytes.size());
    return load<Number>(bytes.data());
}

} // namespace

std::string mutation_file_name(uint64_t number) {
    return fmt::format("mutation_{}.txt", number);
}

std::string snapshot_header() {
    Bytes header;
    put_bytes(header, snapshot_file_magic);
    put(header, snapshot_format_version);
    return std::string(view(header));
}

std::string snapshot_trailer(const SnapshotContents& contents, uint64_t offset) {
    constexpr size_t block_bytes = 4 << 20;
    ContentsWriter writer;
    writer(contents);
    const CodecChain codec = CodecChain::parse("ZSTD(6)");
    Bytes place;
    put(place, offset);
    return compress_all(Compressor(codec, codec, nullptr), view(writer.out), block_bytes).append(view(place));
}

SnapshotContents read_snapshot_contents(const ReadableFile& file) try {
    if (file.size() < header_bytes + sizeof(uint64_t))
        throw Error::damaged("the snapshot is cut short");
    if (const auto version = read_number_at<uint32_t>(file, snapshot_file_magic.size());
        version != snapshot_format_version)
        throw Error::refused(fmt::format("version {} of the snapshot format is not known", version),
                             "use the release of parts that wrote it, or a later one");
    const uint64_t end = file.size() - sizeof(uint64_t);
    const auto begin = read_number_at<uint64_t>(file, end);
    if (begin < header_bytes || begin > end)
        throw Error::damaged("the snapshot is cut short");
    require_within_limit(end - begin, max_whole_file_bytes, file.path());
    std::string blocks(end - begin, '\0');
    file.read(begin, blocks.data(), blocks.size());
    const std::string plain = decompress_all(blocks);
    ByteReader in(plain);
    SnapshotContents contents;
    ContentsReader{in}(contents);
    return contents;
} catch (Error& error) {
    if (error.kind == ErrorKind::damaged)
        error.remedy = "copy the file again, or take a new snapshot";
    throw error.in(file.path());
}

} // namespace parts
