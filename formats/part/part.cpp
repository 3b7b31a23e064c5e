#include "formats/part/part.h"

#include "formats/base/quoting.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/part/packed_file.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <mutex>

namespace parts {
namespace {

constexpr std::string_view packed_indexes_file = "skp_idx.packed";

/// One of several, so that threads which work on different parts seldom take the same.
std::mutex& compact_cache_mutex(const Part& part) {
    struct alignas(64) Apart {
        std::mutex mutex;
    };
    static std::array<Apart, 251> all;
    return all[reinterpret_cast<uintptr_t>(&part) % all.size()].mutex;
}

FileRange whole_listed_file(const Part& part, const FileChecksum& file) {
    return {part.storage.open(part.path_of(file.name)), 0, file.size};
}

std::optional<FileRange> find_packed_member(const Part& part, std::string_view name) {
    const FileChecksum* packed = part.checksums.find(packed_indexes_file);
    if (packed == nullptr)
        return std::nullopt;
    const FileRange whole = whole_listed_file(part, *packed);
    for (const PackedMember& member : read_packed_index(*whole.file))
        if (member.name == name)
            return FileRange{whole.file, member.offset, member.offset + member.size};
    return std::nullopt;
}

/// Runs `parse` on a listed file's content, and names the file in any Error.
template <class Parse>
auto parse_listed(const Part& part, std::string_view file, Parse parse) {
    try {
        return parse(part.read(file));
    } catch (const Error& error) {
        throw error.in(part.path_of(file));
    }
}

/// `count` rows of values, row after row, that make up the whole of `bytes`.
std::vector<Column> parse_value_rows(std::string_view bytes, std::span<const TypePtr> types, size_t count) {
    std::vector<Column> columns(types.begin(), types.end());
    ByteReader in(bytes);
    try {
        for (size_t row = 0; row < count; ++row)
            for (Column& column : columns)
                read_value(in, column);
        if (in.at_end())
            return columns;
    } catch (const Error& error) {
        if (error.kind != ErrorKind::damaged)
            throw;
    }
    std::string names;
    for (const TypePtr& type : types)
        names += (names.empty() ? "" : ", ") + type->name;
    throw Error::damaged("the file does not hold " + std::to_string(count) + " keys of (" + names + ")",
                         "check that the table definition is this part's, or restore the part");
}

uint16_t day_number_of(uint32_t yyyymmdd) {
    const std::chrono::year_month_day date{std::chrono::year(static_cast<int>(yyyymmdd / 10000)),
                                           std::chrono::month(yyyymmdd / 100 % 100), std::chrono::day(yyyymmdd % 100)};
    return static_cast<uint16_t>(std::chrono::sys_days(date).time_since_epoch().count());
}

} // namespace

std::string hashed_stream_name(std::string_view name) {
    const Hash128 hash = sip_hash128(name);
    return to_hex({__builtin_bswap64(hash.high), __builtin_bswap64(hash.low)});
}

Error size_mismatch(uint64_t found, uint64_t listed) {
    if (found == 0)
        return Error::damaged("the file is empty");
    return Error::damaged("the file has " + std::to_string(found) + " bytes, but checksums.txt lists " +
                          std::to_string(listed));
}

std::string Part::path_of(std::string_view file) const {
    std::string path;
    path.reserve(directory.size() + 1 + file.size());
    path.append(directory).append(1, '/').append(file);
    return path;
}

bool Part::has_file(std::string_view file) const {
    return checksums.find(file) != nullptr || find_packed_member(*this, file);
}

FileRange Part::open(std::string_view file) const {
    if (const FileChecksum* listed = checksums.find(file))
        return whole_listed_file(*this, *listed);
    if (auto member = find_packed_member(*this, file))
        return *member;
    throw Error::damaged(has_hashes ? "the part needs this file, but checksums.txt does not list it"
                                    : "the file is missing")
        .in(path_of(file));
}

std::string Part::read(std::string_view file) const {
    const FileChecksum* listed = checksums.find(file);
    if (listed == nullptr) {
        const FileRange member = open(file);
        std::string bytes(member.end - member.begin, '\0');
        member.file->read(member.begin, bytes.data(), bytes.size());
        return bytes;
    }
    std::string bytes = storage.read(path_of(file));
    if (bytes.size() != listed->size)
        throw size_mismatch(bytes.size(), listed->size).in(path_of(file));
    if (has_hashes && file_hash(bytes) != listed->hash)
        throw hash_mismatch(bytes.find_first_not_of('\0') == std::string::npos).in(path_of(file));
    return bytes;
}

Error hash_mismatch(bool only_zeros) {
    return Error::damaged(only_zeros ? "the file has the right size, but holds only zero bytes"
                                     : "the content does not match its hash in checksums.txt");
}

std::optional<std::string> Part::read_unlisted(std::string_view file) const {
    if (!storage.exists(path_of(file)))
        return std::nullopt;
    return storage.read(path_of(file));
}

std::optional<std::string> Part::find_stream(const StreamName& stream) const {
    for (const std::string* spelling : {&stream.name, &stream.other_name}) {
        if (spelling->empty())
            continue;
        if (checksums.find(*spelling + ".bin") != nullptr)
            return *spelling;
        if (std::string hashed = hashed_stream_name(*spelling); checksums.find(hashed + ".bin") != nullptr)
            return hashed;
    }
    return std::nullopt;
}

Marks Part::read_marks(std::string_view stem) const {
    return parse_listed(*this, std::string(stem) + mark_format.extension(),
                        [&](std::string stored) { return Marks(std::move(stored), mark_format, 1); });
}

std::optional<std::string> Part::find_skip_index(std::string_view index) const {
    for (const std::string& spelling : {"skp_idx_" + escape_for_file_name(index), "skp_idx_" + std::string(index)})
        for (const std::string& stem : {spelling, hashed_stream_name(spelling)})
            for (const char* extension : {".idx2", ".idx"})
                if (has_file(stem + extension))
                    return stem + extension;
    return std::nullopt;
}

std::shared_ptr<const CompactData> Part::compact_data() const {
    if (const std::scoped_lock lock(compact_cache_mutex(*this)); compact_cache)
        return compact_cache;
    const size_t slots = mark_format.version == 4 ? substreams->total_streams() : columns->size();
    Marks marks = parse_listed(*this, "data" + mark_format.extension(),
                               [&](std::string stored) { return Marks(std::move(stored), mark_format, slots); });
    auto data = std::make_shared<const CompactData>(CompactData{open("data.bin"), std::move(marks)});
    const std::scoped_lock lock(compact_cache_mutex(*this));
    if (!compact_cache)
        compact_cache = std::move(data);
    return compact_cache;
}

void Part::drop_cache() const {
    std::shared_ptr<const CompactData> dropped;
    const std::scoped_lock lock(compact_cache_mutex(*this));
    dropped.swap(compact_cache);
}

bool Part::has_primary_index() const {
    return checksums.find(primary_index_file()) != nullptr;
}

std::string_view Part::primary_index_file() const {
    return checksums.find("primary.cidx") != nullptr ? "primary.cidx" : "primary.idx";
}

std::string Part::read_primary_index_bytes() const {
    return parse_listed(*this, primary_index_file(), [&](const std::string& stored) {
        return primary_index_file().ends_with("cidx") ? decompress_all(stored) : stored;
    });
}

std::vector<Column> Part::read_primary_index(std::span<const TypePtr> types) const try {
    if (types.empty() || mark_count() == 0)
        return {types.begin(), types.end()};
    return parse_value_rows(read_primary_index_bytes(), types, mark_count());
} catch (const Error& error) {
    throw error.in(path_of(primary_index_file()));
}

std::vector<Column> Part::read_partition(std::span<const TypePtr> types) const {
    if (types.empty())
        return {};
    if (name.is_date_named()) {
        Bytes month;
        put<uint32_t>(month, name.min_date / 100);
        return parse_value_rows(view(month), types, 1);
    }
    return parse_listed(*this, "partition.dat",
                        [&](const std::string& stored) { return parse_value_rows(stored, types, 1); });
}

std::optional<std::string> Part::find_min_max(std::string_view column) const {
    const std::string escaped = escape_for_file_name(column);
    for (const std::string& stem : {escaped, hashed_stream_name(escaped)})
        if (std::string file = "minmax_" + stem + ".idx"; checksums.find(file) != nullptr)
            return file;
    return std::nullopt;
}

std::optional<Column> Part::read_min_max(const NameAndType& column) const {
    if (name.is_date_named() && column.type->id == TypeId::Date) {
        Column dates(column.type);
        put(dates.data, day_number_of(name.min_date));
        put(dates.data, day_number_of(name.max_date));
        return dates;
    }
    const auto file = find_min_max(column.name);
    if (!file)
        return std::nullopt;
    return parse_listed(*this, *file, [&](const std::string& stored) {
        return std::move(parse_value_rows(stored, {&column.type, 1}, 2).front());
    });
}

TtlInfo Part::read_ttl() const {
    return checksums.find("ttl.txt") != nullptr ? parse_listed(*this, "ttl.txt", TtlInfo::parse) : TtlInfo{};
}

std::optional<CodecChain> Part::read_default_codec() const {
    constexpr std::string_view file = "default_compression_codec.txt";
    const auto text = read_unlisted(file);
    if (!text)
        return std::nullopt;
    try {
        CodecChain chain = CodecChain::parse(*text);
        if (text->starts_with("CODEC(") && !chain.steps.empty())
            return chain;
    } catch (const Error& error) {
        if (error.kind != ErrorKind::usage) // The user did not write it.
            throw;
    }
    throw Error::damaged("the file does not name a codec", "remove the file: a server then detects the codec")
        .in(path_of(file));
}

std::vector<std::string> Part::projection_names() const {
    std::vector<std::string> names;
    for (const FileChecksum& file : checksums.files())
        if (file.name.ends_with(projection_suffix))
            names.push_back(file.name.substr(0, file.name.size() - projection_suffix.size()));
    std::ranges::sort(names);
    return names;
}

PartPlace Part::projection_place(const std::string& projection_name) const {
    return {path_of(projection_name + std::string(projection_suffix)), name, storage};
}

void Part::verify_projection_entry(const Part& child) const {
    const FileChecksum found = child.checksums.as_projection_entry(child.projection);
    const FileChecksum* listed = checksums.find(found.name);
    if (listed == nullptr)
        throw Error::damaged("the parent's checksums.txt does not list this projection").in(child.directory);
    if (has_hashes && child.has_hashes && (listed->size != found.size || listed->hash != found.hash))
        throw Error::damaged("this is not the projection that the parent's checksums.txt lists")
            .in(child.path_of("checksums.txt"));
}

Part Part::load_projection(const std::string& projection_name, uint64_t index_granularity) const {
    Part child = load_part(projection_place(projection_name), index_granularity);
    verify_projection_entry(child);
    if (const std::vector<Error> faults = child.size_faults(); !faults.empty())
        throw Error(faults.front());
    return child;
}

std::optional<Part> Part::load_projection_if_whole(const std::string& projection_name,
                                                   uint64_t index_granularity) const {
    if (checksums.find(projection_name + std::string(projection_suffix)) == nullptr)
        return std::nullopt;
    try {
        return load_projection(projection_name, index_granularity);
    } catch (const Error& error) {
        if (error.kind != ErrorKind::damaged)
            throw;
        return std::nullopt;
    }
}

std::vector<Error> Part::size_faults() const {
    std::vector<Error> faults;
    for (const FileChecksum& file : checksums.files()) {
        if (file.name.ends_with(projection_suffix))
            continue;
        const std::string path = path_of(file.name);
        const auto size = storage.file_size(path);
        if (size != file.size)
            faults.push_back((size ? size_mismatch(*size, file.size) : Error::damaged("the file is missing")).in(path));
    }
    return faults;
}

} // namespace parts
