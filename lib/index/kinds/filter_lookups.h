#pragma once

#include "lib/index/kinds/granular.h"

// What the kinds that keep a Bloom filter for each expression share to search it.

namespace parts {

/// Holds if the filter of one of the index's expressions may contain any of the hashes.
struct FilterProbe {
    size_t column = 0;
    std::vector<uint64_t> hashes;
};

/// A leaf can be true only where all the probes of one alternative hold.
using ProbeAlternatives = std::vector<std::vector<FilterProbe>>;
/// Nothing for a leaf that the index does not understand.
using Lookups = std::optional<ProbeAlternatives>;

/// Understands =, IN, has, hasAny, hasAll and the tests of a Map. A kind adds its own.
class LookupCondition : public GranularCondition {
public:
    /// `condition` with its lookups made; null if it has none.
    static std::unique_ptr<SkipCondition> if_useful(std::unique_ptr<LookupCondition> condition);

    [[nodiscard]] std::optional<bool> may_match(StoredGranule stored, std::vector<bool>& leaves) const final;
    [[nodiscard]] bool knows_leaf(size_t leaf) const final { return lookups_[leaf].has_value(); }

protected:
    using GranularCondition::GranularCondition;

    /// Reads up to the first filter, and gives the size of each.
    [[nodiscard]] virtual uint64_t read_filter_bytes(ByteReader& in) const = 0;
    [[nodiscard]] virtual bool may_contain(std::string_view filter, uint64_t hash) const = 0;
    /// An alternative for each row of `values`.
    [[nodiscard]] virtual ProbeAlternatives probes(size_t column, const Column& values) const = 0;

    /// A comparison with a constant.
    [[nodiscard]] virtual Lookups comparison(const Comparison& test) const;
    /// `function(subject, constant)`, where the constant is not NULL.
    [[nodiscard]] virtual Lookups call(const std::string& function, const ExprPtr& subject,
                                       const ExprPtr& constant) const;
    /// The keys or the values of a Map, for a function that searches them. Null if the index is not asked.
    [[nodiscard]] virtual ExprPtr searched_side(std::string_view function, const ExprPtr& map) const;

    [[nodiscard]] const Scope& scope() const { return filter().scope(); }
    [[nodiscard]] std::optional<size_t> position_of(const ExprPtr& subject) const;
    /// Whether `subject` is `map['key']`, and is not itself indexed.
    [[nodiscard]] bool is_map_lookup(const ExprPtr& subject) const;
    [[nodiscard]] bool is_default_constant(const ExprPtr& constant, const TypePtr& type) const;
    /// `constant` is one value, or a list of them.
    [[nodiscard]] Lookups any_value(const ExprPtr& subject, const ExprPtr& constant) const;
    /// `map['key']` has one of some values, of which none is the default.
    [[nodiscard]] Lookups map_entry(const ExprPtr& lookup, const ExprPtr& constant) const;
    /// As `any_value`, but nothing if the index's type cannot hold one of the values: only IN leaves those out.
    [[nodiscard]] Lookups every_value(const ExprPtr& subject, const ExprPtr& constant) const;
    /// For an index over JSONAllPaths: a row passes only if it has the path that `subject` reads.
    [[nodiscard]] Lookups json_path(const ExprPtr& subject) const;
    /// For each indexed element of `(a, b) IN list`, an alternative for each member of the list.
    [[nodiscard]] std::vector<ProbeAlternatives> element_probes(const ExprPtr& tuple, const ExprPtr& list) const;

private:
    /// A negated lookup prunes nothing, yet counts as a use of the index.
    [[nodiscard]] bool knows_negation(const Filter::Leaf& leaf) const;
    [[nodiscard]] Lookups lookups_of(const Expr& leaf) const;
    void add_element_probes(const ExprPtr& tuple, const Column& members, std::vector<ProbeAlternatives>& out) const;
    [[nodiscard]] Lookups containment(std::string_view function, const ExprPtr& subject, const ExprPtr& item) const;

    std::vector<Lookups> lookups_; ///< For each leaf.
};

/// Alternative i of the result has the probes of alternative i of each of these, which are of equal length.
Lookups joined_by_position(const std::vector<ProbeAlternatives>& elements);

} // namespace parts
