#include "lib/rows/combine/column_rules.h"

#include <algorithm>
#include <map>
#include <set>

// Must agree with defineColumns in ClickHouse's SummingSortedAlgorithm and AggregatingSortedAlgorithm.

namespace parts {
namespace {

using NameSet = std::set<std::string>;

/// A column, or with allow_tuple_element_aggregation an element of a Tuple, which is treated like one.
struct Leaf {
    std::vector<std::string> names; ///< The column's, those of the Tuples on the way, and last its own.
    TypePtr type;
    const ColumnDefinition* column = nullptr;
    std::optional<ValuePlace> place; ///< Absent if no source stores the column.

    [[nodiscard]] bool is_among(const NameSet& set) const {
        return std::ranges::any_of(names, [&](const std::string& name) { return set.contains(name); });
    }
};

void add_leaves(const Leaf& leaf, bool splits_tuples, std::vector<Leaf>& leaves) {
    // Point and the other types that only rename a Tuple stay whole.
    if (!splits_tuples || leaf.type->layout != Layout::tuple || !leaf.type->name.starts_with("Tuple(")) {
        leaves.push_back(leaf);
        return;
    }
    for (size_t i = 0; i < leaf.type->children.size(); ++i) {
        Leaf element = leaf;
        const std::vector<std::string>& names = leaf.type->child_names;
        element.names.push_back(leaf.names.back() + "." + (names.empty() ? std::to_string(i + 1) : names[i]));
        element.type = leaf.type->children[i];
        if (element.place)
            element.place->elements.push_back(i);
        add_leaves(element, true, leaves);
    }
}

/// What keeps its first row for the sake of the keys. It goes by the names as written: `t.a` does not protect `t`.
NameSet protected_names(const TableDefinition& table, Engine engine) {
    NameSet names;
    for (const ExprPtr& element : table.sorting_key.expressions)
        if (element->kind == ExprKind::column)
            names.insert(element->name);
    for (const KeyDefinition* key : {&table.sorting_key, &table.partition_key})
        for (const AstPtr& element : key->syntax)
            if (engine != Engine::aggregating || (key == &table.sorting_key && element->kind == AstKind::identifier))
                for (std::string& name : identifiers_in(*element))
                    names.insert(std::move(name));
    return names;
}

bool is_summable(const TypePtr& type) {
    return bare_type(type)->is_number();
}

bool can_be_map_key(const TypePtr& given) {
    const TypePtr type = without_low_cardinality(given);
    constexpr std::array fractional{TypeId::Decimal, TypeId::DateTime64, TypeId::Time64};
    return type->is_string() ||
           (type->layout == Layout::fixed && !type->is_float() && std::ranges::count(fractional, type->id) == 0);
}

class ColumnRuleChooser {
public:
    ColumnRuleChooser(const TableDefinition& table, Engine engine)
        : engine_(engine), splits_tuples_(table.settings.allow_tuple_element_aggregation),
          protected_(protected_names(table, engine)),
          listed_(table.engine.columns.begin(), table.engine.columns.end()) {}

    ColumnRules choose(const std::vector<Leaf>& leaves) {
        std::map<std::string, std::vector<const Leaf*>> maps;
        for (const Leaf& leaf : leaves) {
            if (const std::string name = map_name(leaf); name.ends_with("Map"))
                maps[name].push_back(&leaf);
            else
                add({kind_of(leaf), leaf.type}, {&leaf});
        }
        for (const auto& [name, members] : maps) {
            if (std::optional<SummedMapShape> shape = map_shape(members))
                add({.kind = ColumnRule::summed_map, .map = std::move(*shape)}, members);
            else
                for (const Leaf* member : members)
                    add({}, {member});
        }
        return {std::move(rules_), kinds_.contains(ColumnRule::sum) && !kinds_.contains(ColumnRule::aggregate) &&
                                       !kinds_.contains(ColumnRule::summed_map)};
    }

private:
    [[nodiscard]] bool is_listed(const Leaf& leaf) const { return listed_.empty() || leaf.is_among(listed_); }

    [[nodiscard]] ColumnRule::Kind kind_of(const Leaf& leaf) const {
        if (leaf.is_among(protected_) || !is_listed(leaf))
            return ColumnRule::first_row;
        if (leaf.type->aggregate)
            return ColumnRule::aggregate;
        if (engine_ == Engine::coalescing)
            return ColumnRule::last_value;
        return engine_ == Engine::summing && is_summable(leaf.type) ? ColumnRule::sum : ColumnRule::first_row;
    }

    /// The Nested that an Array may be summed with. A true Nested need not be listed, unlike a Tuple of Arrays.
    [[nodiscard]] std::string map_name(const Leaf& leaf) const {
        const std::string& name = leaf.names.back();
        const size_t dot = splits_tuples_ ? name.rfind('.') : name.find('.');
        const bool may_be_member = engine_ == Engine::summing && leaf.type->id == TypeId::Array &&
                                   !leaf.type->aggregate && (leaf.names.size() == 1 || is_listed(leaf));
        return may_be_member && dot != std::string::npos ? name.substr(0, dot) : "";
    }

    [[nodiscard]] std::optional<SummedMapShape> map_shape(const std::vector<const Leaf*>& members) const {
        SummedMapShape shape;
        for (const Leaf* member : members) {
            const std::string& name = member->names.back();
            const bool is_first = member == members.front();
            const bool is_key = is_first || name.ends_with("ID") || name.ends_with("Key") || name.ends_with("Type");
            if (member->is_among(protected_) || !(is_key ? can_be_map_key : is_summable)(member->type->inner()))
                return std::nullopt;
            shape.several_keys |= is_key && !is_first;
            shape.has_wide_values |= !is_key && bare_type(member->type->inner())->width > sizeof(uint64_t);
            if (member->place)
                shape.is_key.push_back(is_key);
        }
        return members.size() < 2 ? std::nullopt : std::optional(shape);
    }

    void add(ColumnRule rule, const std::vector<const Leaf*>& leaves) {
        kinds_.insert(rule.kind);
        for (const Leaf* leaf : leaves) {
            if (leaf->place)
                rule.places.push_back(*leaf->place);
            else if (rule.kind == ColumnRule::sum || rule.kind == ColumnRule::summed_map)
                require_no_default(*leaf->column);
        }
        if (!rule.places.empty())
            rules_.push_back(std::move(rule));
    }

    static void require_no_default(const ColumnDefinition& column) {
        if (column.default_expression)
            throw Error::refused("column " + column.name +
                                     " is summed, but no part stores it and its default cannot "
                                     "be computed here",
                                 "run ALTER TABLE ... MATERIALIZE COLUMN on a server first");
    }

    Engine engine_;
    bool splits_tuples_;
    NameSet protected_;
    NameSet listed_;
    std::vector<ColumnRule> rules_;
    std::set<ColumnRule::Kind> kinds_;
};

} // namespace

ColumnRules choose_column_rules(const TableDefinition& table, Engine engine, const std::vector<std::string>& columns) {
    std::map<std::string_view, size_t> unclaimed;
    for (size_t i = 0; i < columns.size(); ++i)
        unclaimed.emplace(columns[i], i);
    std::vector<Leaf> leaves;
    for (const ColumnDefinition& column : table.columns) {
        Leaf whole{{column.name}, column.type, &column};
        if (const auto found = unclaimed.extract(column.name))
            whole.place = ValuePlace{found.mapped()};
        add_leaves(whole, table.settings.allow_tuple_element_aggregation, leaves);
    }
    ColumnRules rules = ColumnRuleChooser(table, engine).choose(leaves);
    for (const auto& [hidden, position] : unclaimed)
        rules.all.push_back({.places = {{position}}});
    return rules;
}

} // namespace parts
