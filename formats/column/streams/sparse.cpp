#include "formats/column/streams/sparse.h"

#include "formats/base/instructions.h"
#include "formats/column/streams/serializations.h"

#include <algorithm>
#include <limits>

// Must agree with ClickHouse's SerializationSparse.

namespace parts {
namespace {

constexpr uint64_t end_of_piece = uint64_t{1} << 62;

template <class Word, class Visit>
void visit_words(const Column& column, Visit visit) {
    const Word* words = column.values<Word>().data();
    visit([words](size_t row) { return words[row] == 0; });
}

/// Calls `visit` with a predicate that says whether a row holds the default.
template <class Visit>
void with_default_test(const Column& column, Visit visit) {
    if (column.type->layout == Layout::nullable)
        return visit([nulls = column.data.data()](size_t row) { return nulls[row] != 0; });
    if (column.type->layout == Layout::bytes)
        return visit([ends = column.offsets.data()](size_t row) { return ends[row] == ends[row + 1]; });
    switch (column.type->width) {
    case 1: return visit_words<uint8_t>(column, visit);
    case 2: return visit_words<uint16_t>(column, visit);
    case 4: return visit_words<uint32_t>(column, visit);
    case 8: return visit_words<uint64_t>(column, visit);
    default:
        return visit(
            [&](size_t row) { return column.bytes_at(row).find_first_not_of('\0') == std::string_view::npos; });
    }
}

template <class Word>
uint64_t count_zero_words(std::string_view items) {
    return with_best_instructions([=] {
        uint64_t zeros = 0;
        // A count as narrow as the words keeps the vectors full.
        constexpr size_t step = std::min<uint64_t>(std::numeric_limits<Word>::max() / 32 * 32, 1 << 30) * sizeof(Word);
        for (size_t at = 0; at < items.size(); at += step) {
            Word count = 0;
            for (size_t i = 0, words = std::min(step, items.size() - at) / sizeof(Word); i < words; ++i)
                count += load<Word>(items.data() + at + i * sizeof(Word)) == 0 ? 1 : 0;
            zeros += count;
        }
        return zeros;
    });
}

/// Writes each i below `count` whose `row_at(i)` does not hold the default, and returns how many they are.
size_t find_values(const Column& column, size_t count, auto row_at, uint32_t* places) {
    size_t found = 0;
    with_default_test(column, [&](auto is_default) {
        size_t kept = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < count; ++i) {
            places[kept] = static_cast<uint32_t>(i);
            kept += is_default(row_at(i)) ? 0 : 1;
        }
        found = kept;
    });
    return found;
}

/// Appends `rows` rows: `values` at `positions`, and zero bytes or empty strings elsewhere.
void scatter(const Column& values, std::span<const uint32_t> positions, size_t rows, Column& out) {
    if (out.type->layout == Layout::fixed) {
        const size_t width = out.type->width;
        out.data.append_zeros(rows * width);
        char* first = out.data.end() - rows * width;
        const auto place_all = [&](auto bytes) {
            for (size_t i = 0; i < positions.size(); ++i)
                std::memcpy(first + positions[i] * bytes, values.data.data() + i * bytes, bytes);
        };
        switch (width) {
        case 1: return place_all(std::integral_constant<size_t, 1>());
        case 2: return place_all(std::integral_constant<size_t, 2>());
        case 4: return place_all(std::integral_constant<size_t, 4>());
        case 8: return place_all(std::integral_constant<size_t, 8>());
        default: return place_all(width);
        }
    }
    if (out.type->layout == Layout::bytes) {
        const uint64_t start = out.data.size();
        put_bytes(out.data, view(values.data));
        uint64_t* ends = out.offsets.extend(rows);
        for (size_t i = 0, from = 0; i <= positions.size(); ++i) {
            const size_t to = i < positions.size() ? positions[i] : rows;
            std::fill(ends + from, ends + to, start + values.offsets[i]);
            from = to;
        }
        return;
    }
    const size_t start = out.size();
    for (size_t i = 0; i < positions.size(); ++i) {
        out.append_defaults(start + positions[i] - out.size());
        out.append(values, i, i + 1);
    }
    out.append_defaults(start + rows - out.size());
}

class SparseSerialization final : public Serialization {
public:
    SparseSerialization(const TypePtr& type, const StreamPath& path, Streams& streams)
        : nullable_(type->id == TypeId::Nullable), gaps_(streams.get(path.name(".sparse.idx"))),
          stored_(nullable_ ? type->inner() : type),
          values_(make_serialization(stored_.type, nullable_ ? path.nested() : path, streams)) {}

    void read_prefix() override { values_->read_prefix(); }

    void read(size_t rows, Column& out) override {
        read_positions(rows);
        stored_.clear();
        values_->read(positions_.size(), stored_);
        if (nullable_) {
            char* nulls = out.data.extend(rows);
            std::memset(nulls, 1, rows);
            for (const uint32_t position : positions_)
                nulls[position] = 0;
        }
        scatter(stored_, positions_, rows, nullable_ ? out.children[0] : out);
    }

    void write_prefix() override { values_->write_prefix(); }

    void write(const Column& column, size_t begin, size_t end) override {
        write_piece(column, end - begin, [begin](size_t i) { return begin + i; });
    }

    std::optional<uint64_t> write_rows(const Column& column, std::span<const uint32_t> rows) override {
        write_piece(column, rows.size(), [rows](size_t i) { return rows[i]; });
        return rows.size() - positions_.size();
    }

    void write_suffix() override { values_->write_suffix(); }

private:
    void write_piece(const Column& column, size_t count, auto row_at) {
        positions_.resize(count);
        positions_.resize(find_values(column, count, row_at, positions_.data()));
        Bytes& gaps = gaps_.out();
        size_t next = 0;
        for (uint32_t& position : positions_) {
            put_varint(gaps, position - next);
            next = position + 1;
            position = static_cast<uint32_t>(row_at(position));
        }
        if (count != 0)
            put_varint(gaps, (count - next) | end_of_piece);
        stored_.clear();
        stored_.append_rows(nullable_ ? column.children[0] : column, positions_);
        values_->write(stored_, 0, positions_.size());
    }

    void read_gap(ByteReader& in) {
        const uint64_t gap = in.read_varint();
        value_follows_ = (gap & end_of_piece) == 0;
        pending_defaults_ = gap & ~end_of_piece;
    }

    void read_positions(size_t rows) {
        ByteReader& in = gaps_.in();
        positions_.clear();
        for (size_t row = 0; row < rows;) {
            if (pending_defaults_ != 0) {
                const uint64_t defaults = std::min<uint64_t>(pending_defaults_, rows - row);
                pending_defaults_ -= defaults;
                row += defaults;
                continue;
            }
            if (value_follows_)
                positions_.push_back(static_cast<uint32_t>(row++));
            // A number follows every value, so a read that ends with a granule leaves the stream at the next mark.
            read_gap(in);
        }
    }

    bool nullable_;
    Stream& gaps_;
    Column stored_;
    SerializationPtr values_;
    Buffer<uint32_t> positions_;
    uint64_t pending_defaults_ = 0;
    bool value_follows_ = false;
};

} // namespace

SerializationPtr make_sparse_serialization(const TypePtr& type, const StreamPath& path, Streams& streams) {
    return std::make_unique<SparseSerialization>(type, path, streams);
}

bool can_be_sparse(const Type& type, const SerializationVersions& versions) {
    if (type.id == TypeId::Nullable)
        return versions.sparse_nullable && type.inner()->id != TypeId::Tuple && can_be_sparse(*type.inner(), versions);
    return type.id == TypeId::String ||
           (type.layout == Layout::fixed && type.id != TypeId::Nothing && type.id != TypeId::Tuple);
}

uint64_t count_zero_items(std::string_view items, size_t width) {
    switch (width) {
    case 1: return count_zero_words<uint8_t>(items);
    case 2: return count_zero_words<uint16_t>(items);
    case 4: return count_zero_words<uint32_t>(items);
    case 8: return count_zero_words<uint64_t>(items);
    default: break;
    }
    uint64_t zeros = 0;
    for (size_t at = 0; at < items.size(); at += width)
        zeros += items.substr(at, width).find_first_not_of('\0') == std::string_view::npos ? 1 : 0;
    return zeros;
}

uint64_t count_empty_strings(std::span<const uint64_t> offsets) {
    return with_best_instructions([=] {
        uint64_t count = 0;
        for (size_t i = 1; i < offsets.size(); ++i)
            count += offsets[i] == offsets[i - 1] ? 1 : 0;
        return count;
    });
}

void count_defaults(const Column& column, size_t begin, size_t end, SparseInfo& info) {
    info.rows += end - begin;
    const Type& type = *column.type;
    if (type.layout == Layout::tuple) {
        for (size_t i = 0; i < info.elements.size(); ++i)
            count_defaults(column.children[i], begin, end, info.elements[i]);
    } else if (type.layout == Layout::fixed) {
        info.defaults +=
            count_zero_items(view(column.data).substr(begin * type.width, (end - begin) * type.width), type.width);
    } else if (type.layout == Layout::nullable) {
        info.defaults += end - begin - count_zero_items(view(column.data).substr(begin, end - begin), 1);
    } else if (type.id == TypeId::String) {
        info.defaults += count_empty_strings(column.offsets_of(begin, end));
    }
}

} // namespace parts
