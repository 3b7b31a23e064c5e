#include "lib/expr/cast.h"
#include "lib/index/kinds/bloom/bloom_filter.h"
#include "lib/index/kinds/filter_lookups.h"

#include <algorithm>
#include <fmt/core.h>

// A payload has the greatest number of distinct hashes among the expressions, then a filter of that size for each.
//
// Must agree with ClickHouse's MergeTreeIndexBloomFilter.

namespace parts {
namespace {

uint64_t bloom_bytes(uint64_t hashes, BloomShape shape) {
    return (hashes * shape.bits_per_row + 7) / 8;
}

uint64_t read_bloom_bytes(ByteReader& in, BloomShape shape) {
    const uint64_t hashes = in.read_varint();
    if (hashes > uint64_t{1} << 48)
        throw in.damaged("a Bloom filter has an impossible size");
    return bloom_bytes(hashes, shape);
}

/// A set of words that are hashes already, listed in order of arrival.
class DistinctHashes {
public:
    void insert(std::span<const uint64_t> hashes) {
        constexpr size_t batch = 1024;
        for (size_t done = 0; done < hashes.size(); done += batch) {
            const auto some = hashes.subspan(done, std::min(batch, hashes.size() - done));
            if ((listed_.size() + some.size()) * 4 > slots_.size())
                grow(listed_.size() + some.size());
            place(some);
        }
    }
    [[nodiscard]] std::span<const uint64_t> listed() const { return listed_; }
    void clear() {
        std::ranges::fill(slots_, 0);
        listed_.clear();
        has_zero_ = false;
    }

private:
    void grow(size_t count) {
        const Buffer<uint64_t> known = std::move(listed_);
        slots_.resize(std::bit_ceil(count * 4));
        clear();
        place(known);
    }
    /// Whether a hash is new cannot be predicted, so only collisions branch.
    void place(std::span<const uint64_t> hashes) {
        size_t count = listed_.size();
        listed_.resize(count + hashes.size());
        uint64_t* const slots = slots_.data();
        uint64_t* const listed = listed_.data();
        const size_t mask = slots_.size() - 1;
        for (const uint64_t hash : hashes) {
            size_t at = hash & mask;
            while (std::min(slots[at], slots[at] ^ hash) != 0)
                at = (at + 1) & mask;
            listed[count] = hash;
            count += static_cast<size_t>(hash == 0 ? !std::exchange(has_zero_, true) : slots[at] == 0);
            slots[at] = hash;
        }
        listed_.resize(count);
    }

    Buffer<uint64_t> slots_; ///< 0 marks a free one.
    Buffer<uint64_t> listed_;
    bool has_zero_ = false;
};

class BloomBuilder final : public GranuleBuilder {
public:
    BloomBuilder(size_t columns, BloomShape shape, UnderNulls nulls)
        : shape_(shape), nulls_(nulls), distinct_(columns) {}

    void add(std::span<const ColumnPtr> values, size_t begin, size_t end) override {
        constexpr size_t batch_rows = 1024;
        for (size_t i = 0; i < values.size(); ++i) {
            for (size_t row = begin; row < end; row += batch_rows) {
                hashes_.clear();
                bloom_hashes(*values[i], row, std::min(end, row + batch_rows), nulls_, hashes_);
                distinct_[i].insert(hashes_);
            }
        }
    }
    void absorb(GranuleBuilder& later) override {
        for (size_t i = 0; i < distinct_.size(); ++i)
            distinct_[i].insert(static_cast<BloomBuilder&>(later).distinct_[i].listed());
    }
    void write(Bytes& out) override {
        size_t most = 0;
        for (DistinctHashes& hashes : distinct_) {
            if (hashes.listed().empty())
                hashes.insert(std::array<uint64_t, 1>{});
            most = std::max(most, hashes.listed().size());
        }
        put_varint(out, most);
        const size_t bytes = bloom_bytes(most, shape_);
        for (const DistinctHashes& hashes : distinct_) {
            out.append_zeros(bytes);
            bloom_add({out.end() - bytes, bytes}, hashes.listed(), shape_.hash_functions);
        }
    }
    /// Servers size these filters in different ways, so each value is looked up rather than the filter rebuilt.
    bool is_covered_by(StoredGranule stored) override {
        const uint64_t bytes = read_bloom_bytes(stored.in, shape_);
        return std::ranges::all_of(distinct_, [&](const DistinctHashes& hashes) {
            Bytes filter;
            stored.in.read_into(filter, bytes);
            return std::ranges::all_of(hashes.listed(), [&](uint64_t hash) {
                return bloom_may_contain(view(filter), hash, shape_.hash_functions);
            });
        });
    }
    void clear() override { std::ranges::for_each(distinct_, &DistinctHashes::clear); }

private:
    BloomShape shape_;
    UnderNulls nulls_;
    std::vector<DistinctHashes> distinct_;
    Buffer<uint64_t> hashes_;
};

class BloomCondition final : public LookupCondition {
public:
    BloomCondition(const Filter& filter, const SkipIndexDefinition& index, BloomShape shape)
        : LookupCondition(filter, index), shape_(shape) {}

private:
    [[nodiscard]] uint64_t read_filter_bytes(ByteReader& in) const override { return read_bloom_bytes(in, shape_); }
    [[nodiscard]] bool may_contain(std::string_view filter, uint64_t hash) const override {
        return bloom_may_contain(filter, hash, shape_.hash_functions);
    }

    [[nodiscard]] ProbeAlternatives probes(size_t column, const Column& values) const override {
        Buffer<uint64_t> hashes;
        bloom_hashes(values, 0, values.size(), UnderNulls::hash, hashes);
        ProbeAlternatives alternatives;
        for (const uint64_t hash : hashes)
            alternatives.push_back({{column, {hash}}});
        return alternatives;
    }

    /// Adds `indexOf(array, item)`, compared so that 0 does not pass.
    [[nodiscard]] Lookups comparison(const Comparison& test) const override {
        if (!test.subject->is_call("indexOf"))
            return LookupCondition::comparison(test);
        const std::vector<ExprPtr>& arguments = test.subject->arguments;
        const ExprPtr when_absent = call_expr(test.function, {truth_constant(false), test.constant}, scope());
        if (!is_constant(arguments[1]) || true_rows(*when_absent->value)[0] != 0)
            return std::nullopt;
        return every_value(arguments[0], arguments[1]);
    }

    [[nodiscard]] Lookups call(const std::string& function, const ExprPtr& subject,
                               const ExprPtr& constant) const override {
        if (function == "in" && is_map_lookup(subject))
            return lists_default(subject, constant) ? std::nullopt : map_entry(subject, constant);
        if (const Lookups by_path = function == "in" ? json_path(subject) : std::nullopt)
            return lists_default(subject, constant) ? std::nullopt : by_path;
        if (function == "in" && subject->is_call("tuple"))
            return tuple_membership(subject, constant);
        return LookupCondition::call(function, subject, constant);
    }

    /// A missing key or path gives the default, which no filter records.
    [[nodiscard]] bool lists_default(const ExprPtr& subject, const ExprPtr& list) const {
        const Column members = set_members(*list->value, bare_type(subject->type), scope().context);
        for (size_t row = 0; row < members.size(); ++row)
            if (is_default_constant(constant_expr(slice(members, row, row + 1)), subject->type))
                return true;
        return false;
    }

    /// Asks only whether each element has any of its own values, whatever the tuples that they stand in.
    [[nodiscard]] Lookups tuple_membership(const ExprPtr& tuple, const ExprPtr& list) const {
        std::vector<ProbeAlternatives> elements = element_probes(tuple, list);
        for (ProbeAlternatives& element : elements) {
            FilterProbe any;
            for (const std::vector<FilterProbe>& member : element) {
                any.column = member.front().column;
                any.hashes.push_back(member.front().hashes.front());
            }
            element = {{std::move(any)}};
        }
        return joined_by_position(elements);
    }

    BloomShape shape_;
};

/// At a rate that is exactly a step in ClickHouse's sizing table, its choice depends on how it rounds the literal.
/// The common 0.001 is such a step, and is known to count as reached.
bool has_certain_shape(double false_positives) {
    return false_positives > 0.283 || false_positives == 0.001 ||
           bloom_shape(false_positives) == bloom_shape(false_positives * (1 - 1e-9));
}

class BloomIndex final : public GranularIndex {
public:
    explicit BloomIndex(const SkipIndexDefinition& index) : GranularIndex(index) {
        const double rate = index.arguments.empty() ? 0.025 : index_argument<double>(index, 0);
        if (!has_certain_shape(rate))
            throw Error::refused(fmt::format("the size of a Bloom filter for a rate of exactly {} is not known", rate));
        shape_ = bloom_shape(rate);
        require_index_types(index, [](const TypePtr& type) { return bare_type(item_type(type))->children.empty(); });
    }

    [[nodiscard]] std::unique_ptr<GranuleBuilder> make_builder(Purpose purpose) const override {
        return std::make_unique<BloomBuilder>(definition().key.size(), shape_,
                                              purpose == Purpose::write ? UnderNulls::hash : UnderNulls::skip);
    }
    [[nodiscard]] std::unique_ptr<SkipCondition> condition(const Filter& filter) const override {
        return LookupCondition::if_useful(std::make_unique<BloomCondition>(filter, definition(), shape_));
    }

private:
    BloomShape shape_;
};

} // namespace

SkipIndexPtr bind_bloom_index(const SkipIndexDefinition& index) {
    return std::make_shared<BloomIndex>(index);
}

} // namespace parts
