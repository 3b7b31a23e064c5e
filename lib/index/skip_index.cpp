#include "lib/index/skip_index.h"

#include "formats/base/quoting.h"
#include "formats/column/distinct_keys.h"
#include "formats/column/extremes.h"
#include "formats/column/native.h"
#include "formats/column/row_binary.h"
#include "formats/part/part.h"
#include "lib/index/bloom_filter.h"

#include <algorithm>

namespace parts {
namespace {

Column parse_bounds(ByteReader& in, const TypePtr& type, bool old_minmax) {
    Column bounds(without_low_cardinality(type));
    if (old_minmax && type->id == TypeId::Nullable && in.read<uint8_t>() != 0) {
        bounds.append_defaults(2);
        return bounds;
    }
    read_value(in, bounds);
    read_value(in, bounds);
    return bounds;
}

std::vector<std::string> parse_filters(ByteReader& in, size_t count, uint64_t bytes) {
    std::vector<std::string> filters;
    for (size_t i = 0; i < count; ++i) {
        Bytes filter;
        in.read_into(filter, bytes);
        filters.emplace_back(view(filter));
    }
    return filters;
}

uint64_t parse_bloom_filter_bytes(ByteReader& in, const SkipIndexDefinition& index) {
    const uint64_t hashes = in.read_varint();
    if (hashes > uint64_t{1} << 48)
        throw in.damaged("a Bloom filter has an impossible size");
    return (hashes * bloom_shape(index.false_positives).bits_per_row + 7) / 8;
}

bool bounds_cover(const Column& stored, const Column& actual) {
    // Early versions leave NULL out of the bounds, and do not use them to look for it.
    if (actual.type->layout == Layout::nullable && (stored.data[1] == 0) != (actual.data[1] == 0))
        return actual.data[0] != 0 || compare_rows(stored, 0, actual, 0) <= 0;
    Extremes both(stored.type);
    both.add(stored, 0, 2);
    const Column before = both.bounds();
    both.add(actual, 0, 2);
    return compare_rows(before, 0, both.bounds(), 0) == 0 && compare_rows(before, 1, both.bounds(), 1) == 0;
}

void insert_set_rows(const std::vector<Column>& columns, DistinctKeys& rows) {
    Bytes key;
    for (size_t row = 0; row < columns.front().size(); ++row) {
        key.clear();
        for (const Column& column : columns)
            write_value(column, row, key);
        rows.insert(view(key));
    }
}

bool set_covers(const std::vector<Column>& stored, const std::vector<Column>& actual) {
    if (stored.empty() || actual.empty())
        return stored.empty();
    DistinctKeys rows;
    insert_set_rows(stored, rows);
    const size_t known = rows.size();
    insert_set_rows(actual, rows);
    return rows.size() == known;
}

bool filter_covers(const std::string& stored, const std::string& actual) {
    // The size depends on how the writing version counted values, and filters of unequal size cannot be compared.
    return stored.size() != actual.size() ||
           std::ranges::equal(stored, actual, [](char have, char need) { return (have & need) == need; });
}

class StoredSkipIndex final : public SkipIndexReader {
public:
    StoredSkipIndex(const Part& part, const SkipIndexDefinition& index, std::string file, const FileRange& range)
        : index_(index), file_(std::move(file)),
          marks_(part.read_marks(std::string_view(file_).substr(0, file_.rfind('.')))),
          blocks_(range.file, range.begin, range.end) {}

    [[nodiscard]] size_t size() const override { return marks_.size(); }
    [[nodiscard]] const std::string& file() const override { return file_; }

    SkipIndexGranule read(size_t granule) override {
        if (granule >= marks_.size())
            throw blocks_.damaged("the index has fewer marks than the part's granules need");
        blocks_.seek(marks_.position(granule));
        return parse_skip_granule(index_, blocks_, file_.ends_with(".idx"));
    }

private:
    const SkipIndexDefinition& index_;
    std::string file_;
    Marks marks_;
    BlockReader blocks_;
};

} // namespace

SkipIndexGranule parse_skip_granule(const SkipIndexDefinition& index, ByteReader& in, bool old_minmax) {
    SkipIndexGranule granule;
    if (index.kind == SkipIndexKind::minmax) {
        for (const ExprPtr& expression : index.key.expressions)
            granule.columns.push_back(parse_bounds(in, type_of(*expression), old_minmax));
    } else if (index.kind == SkipIndexKind::set) {
        const auto rows = in.read<uint64_t>();
        for (size_t i = 0; rows != 0 && i < index.key.size(); ++i)
            granule.columns.push_back(read_native(in, type_of(*index.key.expressions[i]), rows));
    } else {
        const bool sized_by_rows = index.kind == SkipIndexKind::bloom_filter;
        granule.filters = parse_filters(in, index.key.size(),
                                        sized_by_rows ? parse_bloom_filter_bytes(in, index) : index.filter_bytes);
    }
    return granule;
}

bool skip_granule_covers(const SkipIndexDefinition& index, const SkipIndexGranule& stored,
                         const SkipIndexGranule& actual) {
    if (index.kind == SkipIndexKind::minmax)
        return std::ranges::equal(stored.columns, actual.columns, bounds_cover);
    if (index.kind == SkipIndexKind::set)
        return set_covers(stored.columns, actual.columns);
    // A Bloom filter holds the values under NULLs too, and those of a computed column are arbitrary.
    const auto computes_nulls = [](const ExprPtr& value) {
        return value->kind != ExprKind::column && contains_type(*value->type, TypeId::Nullable);
    };
    return std::ranges::any_of(index.key.expressions, computes_nulls) ||
           std::ranges::equal(stored.filters, actual.filters, filter_covers);
}

std::string skip_index_stem(const SkipIndexDefinition& index, const TableSettings& settings) {
    return "skp_idx_" + (settings.escape_index_filenames ? escape_for_file_name(index.name) : index.name);
}

std::string_view skip_index_extension(const SkipIndexDefinition& index) {
    return index.kind == SkipIndexKind::minmax ? ".idx2" : ".idx";
}

std::unique_ptr<SkipIndexReader> SkipIndexReader::open(const Part& part, const SkipIndexDefinition& index) {
    const std::optional<std::string> file = part.find_skip_index(index.name);
    return file ? std::make_unique<StoredSkipIndex>(part, index, *file, part.open(*file)) : nullptr;
}

} // namespace parts
