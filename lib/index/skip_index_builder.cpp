#include "formats/column/distinct_keys.h"
#include "formats/column/extremes.h"
#include "formats/column/native.h"
#include "formats/column/row_binary.h"
#include "lib/index/bloom_filter.h"
#include "lib/index/skip_index.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/core.h>

namespace parts {
namespace {

class MinMaxBuilder final : public SkipIndexBuilder {
public:
    explicit MinMaxBuilder(const SkipIndexDefinition& index) {
        for (const TypePtr& type : index.key.types())
            extremes_.emplace_back(type);
    }

    void add(std::span<const ColumnPtr> values, size_t begin, size_t end) override {
        for (size_t i = 0; i < values.size(); ++i)
            extremes_[i].add(*values[i], begin, end);
    }
    void finish_granule(Bytes& out) override {
        for (Extremes& extremes : extremes_) {
            write_value(extremes.bounds(), 0, out);
            write_value(extremes.bounds(), 1, out);
            extremes.clear();
        }
    }

private:
    std::vector<Extremes> extremes_;
};

class SetBuilder final : public SkipIndexBuilder {
public:
    explicit SetBuilder(const SkipIndexDefinition& index) : max_rows_(index.max_rows) {
        for (const TypePtr& type : index.key.types())
            members_.emplace_back(type);
    }

    void add(std::span<const ColumnPtr> values, size_t begin, size_t end) override {
        Buffer<uint32_t> new_rows;
        for (size_t row = begin; row < end && !overflowed(); ++row) {
            key_.clear();
            for (const ColumnPtr& column : values)
                write_value(*column, row, key_);
            const size_t known = distinct_.size();
            if (distinct_.insert(view(key_)) == known)
                new_rows.push_back(static_cast<uint32_t>(row));
        }
        for (size_t i = 0; i < values.size(); ++i)
            members_[i].append_rows(*values[i], new_rows);
    }
    void finish_granule(Bytes& out) override {
        put<uint64_t>(out, overflowed() ? 0 : distinct_.size());
        for (Column& column : members_) {
            if (!overflowed())
                write_native(column, out);
            column.clear();
        }
        distinct_.clear();
    }

private:
    [[nodiscard]] bool overflowed() const { return max_rows_ != 0 && distinct_.size() > max_rows_; }

    uint64_t max_rows_;
    DistinctKeys distinct_;
    std::vector<Column> members_;
    Bytes key_;
};

class BloomBuilder final : public SkipIndexBuilder {
public:
    explicit BloomBuilder(const SkipIndexDefinition& index)
        : shape_(bloom_shape(index.false_positives)), distinct_(index.key.size()) {}

    void add(std::span<const ColumnPtr> values, size_t begin, size_t end) override {
        for (size_t i = 0; i < values.size(); ++i) {
            hashes_.clear();
            bloom_hashes(*values[i], begin, end, hashes_);
            distinct_[i].insert(hashes_.begin(), hashes_.end());
        }
    }
    void finish_granule(Bytes& out) override {
        size_t most = 0;
        for (auto& hashes : distinct_) {
            if (hashes.empty())
                hashes.insert(0);
            most = std::max(most, hashes.size());
        }
        put_varint(out, most);
        const size_t bytes = (most * shape_.bits_per_row + 7) / 8;
        for (auto& hashes : distinct_) {
            out.append_zeros(bytes);
            for (const uint64_t hash : hashes)
                bloom_add({out.end() - bytes, bytes}, hash, shape_.hash_functions);
            hashes.clear();
        }
    }

private:
    BloomShape shape_;
    std::vector<boost::unordered_flat_set<uint64_t>> distinct_;
    Buffer<uint64_t> hashes_;
};

class TermBuilder final : public SkipIndexBuilder {
public:
    explicit TermBuilder(const SkipIndexDefinition& index)
        : index_(index), filters_(index.key.size(), std::string(index.filter_bytes, '\0')) {}

    void add(std::span<const ColumnPtr> values, size_t begin, size_t end) override {
        for (size_t i = 0; i < values.size(); ++i)
            add_texts(*values[i], begin, end, filters_[i]);
    }
    void finish_granule(Bytes& out) override {
        for (std::string& filter : filters_) {
            put_bytes(out, filter);
            std::ranges::fill(filter, '\0');
        }
    }

private:
    void add_texts(const Column& column, size_t begin, size_t end, std::span<char> filter) {
        if (column.type->layout == Layout::array)
            return add_texts(column.children[0], column.offsets[begin], column.offsets[end], filter);
        if (column.type->layout == Layout::dictionary) {
            const auto indexes = column.values<uint32_t>().subspan(begin, end - begin);
            std::vector<uint32_t> used(indexes.begin(), indexes.end());
            std::ranges::sort(used);
            used.erase(std::unique(used.begin(), used.end()), used.end());
            for (const uint32_t key : used)
                add_texts(column.children[0], key, key + 1, filter);
            return;
        }
        for (size_t row = begin; row < end; ++row) {
            terms_.clear();
            split_terms(index_, column.bytes_at(row), terms_);
            for (const std::string_view term : terms_)
                term_add(index_, filter, term);
        }
    }

    const SkipIndexDefinition& index_;
    std::vector<std::string> filters_;
    std::vector<std::string_view> terms_;
};

bool contains_any_type(const Type& type, std::initializer_list<TypeId> ids) {
    return std::ranges::any_of(ids, [&](TypeId id) { return contains_type(type, id); });
}

/// ClickHouse orders NULL and NaN inside arrays one way for the least value and another for the greatest.
bool has_plain_extremes(const Type& type) {
    if (type.layout == Layout::array)
        return !contains_any_type(type, {TypeId::Nullable, TypeId::BFloat16, TypeId::Float32, TypeId::Float64});
    return std::ranges::all_of(type.children, [](const TypePtr& child) { return has_plain_extremes(*child); });
}

bool index_holds_type(SkipIndexKind kind, const TypePtr& type) {
    if (contains_any_type(*type, {TypeId::AggregateFunction, TypeId::Variant, TypeId::Dynamic, TypeId::JSON}))
        return false;
    const TypePtr item = type->id == TypeId::Array ? type->inner() : type;
    switch (kind) {
    case SkipIndexKind::minmax: return has_plain_extremes(*type);
    case SkipIndexKind::set: return true;
    case SkipIndexKind::bloom_filter: return bare_type(item)->children.empty();
    default: return !is_nullable(*item) && (bare_type(item)->is_string() || bare_type(item)->id == TypeId::IPv6);
    }
}

/// At a rate that is exactly a step in ClickHouse's sizing table, its choice depends on how it rounds the literal.
/// The common 0.001 is such a step, and is known to count as reached.
bool has_certain_shape(double false_positives) {
    return false_positives > 0.283 || false_positives == 0.001 ||
           bloom_shape(false_positives) == bloom_shape(false_positives * (1 - 1e-9));
}

} // namespace

std::string skip_index_obstacle(const SkipIndexDefinition& index) {
    if (index.kind == SkipIndexKind::other)
        return fmt::format("indexes of type {} are not supported", index.type);
    if (index.kind == SkipIndexKind::bloom_filter && !has_certain_shape(index.false_positives))
        return fmt::format("the size of a Bloom filter for a rate of exactly {} is not known", index.false_positives);
    for (const ExprPtr& expression : index.key.expressions) {
        if (!expression->type)
            return obstacle_of(*expression).cause;
        if (!index_holds_type(index.kind, expression->type))
            return fmt::format("a {} index over {} is not supported", index.type, expression->type->name);
    }
    return {};
}

std::unique_ptr<SkipIndexBuilder> SkipIndexBuilder::create(const SkipIndexDefinition& index) {
    if (const std::string obstacle = skip_index_obstacle(index); !obstacle.empty())
        throw Error::refused(fmt::format("index {}: {}", index.name, obstacle));
    switch (index.kind) {
    case SkipIndexKind::minmax: return std::make_unique<MinMaxBuilder>(index);
    case SkipIndexKind::set: return std::make_unique<SetBuilder>(index);
    case SkipIndexKind::bloom_filter: return std::make_unique<BloomBuilder>(index);
    default: return std::make_unique<TermBuilder>(index);
    }
}

std::vector<ColumnPtr> skip_index_values(const SkipIndexDefinition& index, const Block& block) {
    std::vector<ColumnPtr> values;
    values.reserve(index.key.size());
    for (const ExprPtr& expression : index.key.expressions)
        values.push_back(evaluate(*expression, block));
    return values;
}

} // namespace parts
