#include "formats/column/dynamic/variant_streams.h"
#include "formats/column/encodings/row_binary.h"
#include "formats/column/types/binary_type.h"

#include <algorithm>

// From rows in RowBinary form to split columns.

namespace parts {
namespace {

void read_member_value(ByteReader& in, uint8_t member, Column& out) {
    put(out.children[0].data, member);
    if (member != null_discriminator)
        read_value(in, out.children[member + 1]);
}

void read_split_variant(ByteReader& in, Column& out) {
    const auto member = in.read<uint8_t>();
    if (member != null_discriminator && member >= as_split_variant(*out.type).member_count())
        throw in.damaged("a value names a member that its Variant does not have");
    read_member_value(in, member, out);
}

void read_split_dynamic(ByteReader& in, Column& out) {
    const SplitVariant& type = as_split_variant(*out.type);
    const std::string_view value = in.buffered();
    for (size_t member = 0; member < type.encodings.size() && !value.empty(); ++member) {
        // No binary type starts with another.
        const std::string& encoding = type.encodings[member];
        if (!encoding.empty() && value[0] == encoding[0] && (encoding.size() == 1 || value.starts_with(encoding))) {
            in.advance(encoding.size());
            return read_member_value(in, static_cast<uint8_t>(member), out);
        }
    }
    const TypePtr held = read_binary_type(in);
    if (held->id == TypeId::Nothing)
        return append_null_variants(1, out);
    if (const std::optional<uint8_t> member = type.find_member(held->name))
        return read_member_value(in, *member, out);
    skip_value(in, *held);
    put(out.children[0].data, type.shared);
    out.children[type.shared + 1].push_bytes(value.substr(0, value.size() - in.buffered().size()));
}

Error path_held_twice() {
    return Error::damaged("a JSON value holds the same path twice");
}

void read_dynamic_at(size_t row, ByteReader& in, Column& out) {
    const size_t rows = out.children[0].data.size();
    if (rows > row)
        throw path_held_twice();
    if (rows < row)
        append_null_variants(row - rows, out);
    read_split_dynamic(in, out);
}

void append_shared_row(std::vector<std::pair<std::string_view, std::string_view>>& entries, Column& shared) {
    // ClickHouse writes a JSON value that lies inside another in no particular order.
    if (!std::ranges::is_sorted(entries))
        std::ranges::sort(entries);
    Column& paths = shared.children[0].children[0];
    for (size_t i = 0; i < entries.size(); ++i) {
        if (i != 0 && entries[i].first == entries[i - 1].first)
            throw path_held_twice();
        put(paths.data, static_cast<uint32_t>(paths.children[0].size()));
        paths.children[0].push_bytes(entries[i].first);
        shared.children[0].children[1].push_bytes(entries[i].second);
    }
    shared.offsets.push_back(shared.offsets.back() + entries.size());
}

void read_split_json(ByteReader& in, Column& out) {
    const DynamicLevel level;
    const SplitJson& type = as_split_json(*out.type);
    const size_t row = out.size();
    std::vector<std::pair<std::string_view, std::string_view>> shared;
    for (uint64_t left = in.read_varint(); left > 0; --left) {
        const uint64_t length = in.read_varint();
        const std::string_view path = consumed_by(in, [&] { in.skip(length); });
        const uint32_t place = type.place_of(path);
        if (place == SplitJson::in_shared_data || place == SplitJson::in_other_group) {
            const std::string_view value = consumed_by(in, [&] { skip_path_value(in, *type.declared, path); });
            if (place == SplitJson::in_shared_data && value[0] != 0)
                shared.emplace_back(path, value);
        } else if (place >= type.first_dynamic) {
            read_dynamic_at(row, in, out.children[place]);
        } else if (out.children[place].size() == row) {
            read_value(in, out.children[place]);
        } else {
            throw path_held_twice();
        }
    }
    for (size_t typed = 1; typed < type.first_dynamic; ++typed)
        if (out.children[typed].size() == row)
            out.children[typed].append_defaults(1);
    append_shared_row(shared, out.children[0]);
}

} // namespace

void read_split_value(ByteReader& in, Column& out) {
    switch (out.type->id) {
    case TypeId::Variant: return read_split_variant(in, out);
    case TypeId::Dynamic: return read_split_dynamic(in, out);
    default: return read_split_json(in, out);
    }
}

void set_split_dynamic(size_t row, std::string_view value, Column& out) {
    ByteReader in(value);
    read_dynamic_at(row, in, out);
    if (!in.buffered().empty())
        throw overlong_dynamic_value();
}

void fill_absent_paths(Column& column) {
    if (column.type->id == TypeId::JSON && column.type->layout == Layout::tuple)
        for (Column& path : std::span(column.children).subspan(as_split_json(*column.type).first_dynamic))
            append_null_variants(column.size() - path.size(), path);
    std::ranges::for_each(column.children, fill_absent_paths);
}

void append_as_split(const Column& from, size_t begin, size_t end, Column& out) {
    const bool is_stored_as_value = from.type->layout == Layout::bytes;
    Bytes value;
    for (size_t row = begin; row < end; ++row) {
        value.clear();
        if (!is_stored_as_value)
            write_value(from, row, value);
        ByteReader in(is_stored_as_value ? from.bytes_at(row) : view(value));
        read_value(in, out);
    }
    fill_absent_paths(out);
}

} // namespace parts
