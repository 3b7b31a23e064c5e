#include "lib/index/kinds/terms/term_filter.h"

#include "formats/base/hash.h"
#include "lib/index/kinds/filter_bits.h"

namespace parts {
namespace {

constexpr uint64_t max_term_filter_bytes = uint64_t{1} << 30;
constexpr uint64_t max_term_hash_functions = 1024;

struct TermHashes {
    TermHashes(uint64_t seed, uint64_t hash)
        : first(hash_pair(hash - unseeding, seed)), step(hash_pair(hash - unseeding, 845897321 * seed + 217728422)) {}
    uint64_t operator[](uint64_t i) const { return first + i * step + i * i; }

    static constexpr uint64_t unseeding = 0x9ae16a3b2f90404fULL;
    uint64_t first, step;
};

bool holds_terms(const TypePtr& type) {
    const TypePtr item = item_type(type);
    return !is_nullable(*item) && (bare_type(item)->is_string() || bare_type(item)->id == TypeId::IPv6);
}

class TermIndex final : public GranularIndex {
public:
    /// The arguments are those of the tokenizer, which the type names, and then the filter's three.
    explicit TermIndex(const SkipIndexDefinition& index) : GranularIndex(index) {
        if (index.arguments.size() < 3)
            throw wrong_index_arguments(index);
        const size_t first = index.arguments.size() - 3;
        shape_.bytes = index_argument<uint64_t>(index, first);
        shape_.hash_functions = index_argument<uint64_t>(index, first + 1);
        shape_.seed = index_argument<uint64_t>(index, first + 2);
        if (shape_.bytes == 0 || shape_.hash_functions == 0 || (first == 0) != (index.type == "tokenbf_v1"))
            throw wrong_index_arguments(index);
        if (shape_.bytes > max_term_filter_bytes || shape_.hash_functions > max_term_hash_functions)
            throw Error::refused("a filter of more than 1 GiB or 1024 hash functions is not supported");
        shape_.tokenizer = Tokenizer::create(index.type, {index.arguments.begin(), index.arguments.end() - 3});
        require_index_types(index, holds_terms);
    }

    [[nodiscard]] std::unique_ptr<GranuleBuilder> make_builder(Purpose /*purpose*/) const override {
        return make_term_builder(shape_, definition().key.size());
    }
    [[nodiscard]] std::unique_ptr<SkipCondition> condition(const Filter& filter) const override {
        return LookupCondition::if_useful(make_term_condition(shape_, filter, definition()));
    }

private:
    TermFilter shape_;
};

} // namespace

void TermFilter::add(char* filter, std::span<const uint64_t> hashes) const {
    // A store through `filter` could change any member, as far as the compiler knows.
    const FilterBits bits(bytes);
    const uint64_t functions = hash_functions;
    const uint64_t salt = seed;
    for (const uint64_t hash : hashes) {
        const TermHashes positions(salt, hash);
        for (uint64_t i = 0; i < functions; ++i)
            bits.set(filter, positions[i]);
    }
}

bool TermFilter::may_contain(const char* filter, uint64_t hash) const {
    const FilterBits bits(bytes);
    const TermHashes positions(seed, hash);
    for (uint64_t i = 0; i < hash_functions; ++i)
        if (!bits.test(filter, positions[i]))
            return false;
    return true;
}

SkipIndexPtr bind_term_index(const SkipIndexDefinition& index) {
    return std::make_shared<TermIndex>(index);
}

} // namespace parts
