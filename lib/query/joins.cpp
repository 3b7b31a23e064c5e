#include "lib/query/joins.h"

#include "lib/expr/operand.h"
#include "lib/index/expr_shapes.h"
#include "lib/schema/binding.h"

#include <algorithm>
#include <array>

// Agrees with the pass tryPushDownFilter over a JoinStep, and with tryConvertOuterJoinToInnerJoin.

namespace parts {
namespace {

constexpr const char* unmodelled_push = "how far this filter is pushed below this JOIN is not modelled";

const TableSource& source_at(const Select& select, size_t position) {
    return position == 0 ? select.from : select.joins[position - 1].source;
}

std::string joined_name(size_t source, const std::string& column) {
    return "__table" + std::to_string(source + 1) + '.' + column;
}

} // namespace

/// Takes a query's conjuncts down through its joins, from the last to the first.
class JoinPushDown {
public:
    JoinPushDown(const JoinedTable& joined, const Query& query)
        : joined_(joined), joins_(joined.select_.joins), scope_(query.scope), conditions_(query.join_conditions),
          demands_(joins_.size() + 1) {
        std::set<std::string> columns(query.columns.begin(), query.columns.end());
        for (size_t join = 0; join < joins_.size(); ++join) {
            for (const auto& [left, right] : joined.using_pairs_[join]) {
                conditions_[join].push_back(call_expr("equals", {scope_.find(left), scope_.find(right)}, scope_));
                columns.insert({left, right});
            }
        }
        for (const std::string& column : columns)
            demands_[joined.origins_.at(column).source].columns.push_back(joined.source_name(column));
        std::ranges::copy_if(query.conjuncts, std::back_inserter(above_), [&](const ExprPtr& conjunct) {
            return !find_node(conjunct, [](const Expr& node) { return node.function == "arrayJoin"; });
        });
    }

    std::vector<SourceDemand> run() && {
        for (right_ = joins_.size(); right_ > 0; --right_)
            pass_join();
        demands_.front().conjuncts = std::move(above_);
        return std::move(demands_);
    }

private:
    enum Side : uint8_t { left, right };
    using Conjuncts = std::vector<ExprPtr>;

    [[nodiscard]] bool lies_on(const std::string& column, Side side) const {
        const auto origin = joined_.origins_.find(column);
        return origin != joined_.origins_.end() &&
               (side == left ? origin->second.source < right_ : origin->second.source == right_);
    }

    [[nodiscard]] bool lies_on(const ExprPtr& expr, Side side) const {
        return std::ranges::all_of(required_columns(*expr),
                                   [&](const NameAndType& column) { return lies_on(column.name, side); });
    }

    [[nodiscard]] static ExprPtr doubted(const ExprPtr& conjunct, const std::string& cause) {
        return opaque_expr("maybe " + conjunct->name, cause, {conjunct});
    }

    /// Whether a condition on one side fails for the defaults that an outer join fills in. Nothing if unknown.
    [[nodiscard]] std::optional<bool> fails_on_defaults(const ExprPtr& condition) const {
        Replacements defaults;
        for (const NameAndType& column : required_columns(*condition))
            if (column.type->id != TypeId::Nothing)
                defaults[column.name] = constant_expr(default_values(column.type, 1));
        const ExprPtr value = replace_columns(condition, defaults, scope_);
        return is_constant(value) ? std::optional(true_rows(*value->value)[0] == 0) : std::nullopt;
    }

    /// Whether a conjunct on this side alone drops those rows. Nothing if unknown, or if only one on both sides does.
    [[nodiscard]] std::optional<bool> drops_defaults(Side side) const {
        std::optional<bool> drops = false;
        for (const ExprPtr& conjunct : above_) {
            const ExprPtr own = implied_for(conjunct, side);
            const std::optional<bool> fails = own ? fails_on_defaults(own) : false;
            if (own == conjunct && fails == true)
                return true;
            if (fails != false)
                drops = std::nullopt;
        }
        return drops;
    }

    void add_equalities(const Conjuncts& conjuncts) {
        for (const ExprPtr& conjunct : conjuncts) {
            const auto is_column = [&](const ExprPtr& side) { return joined_.origins_.contains(side->name); };
            if (conjunct->function != "equals" || !std::ranges::all_of(conjunct->arguments, is_column))
                continue;
            const ExprPtr& a = conjunct->arguments[0];
            const ExprPtr& b = conjunct->arguments[1];
            if (joined_.origins_.at(a->name).source != joined_.origins_.at(b->name).source &&
                (!a->type || !b->type || a->type->name == b->type->name)) {
                equal_.emplace(a->name, b);
                equal_.emplace(b->name, a);
            }
        }
    }

    /// The columns of one side that the joins hold equal to `column`. `is_sure` is cleared by a type that is unknown.
    [[nodiscard]] Conjuncts equals_on(const NameAndType& column, Side side, bool& is_sure) const {
        Conjuncts reached{scope_.find(column.name)};
        for (size_t i = 0; i < reached.size(); ++i) {
            const auto [first, last] = equal_.equal_range(reached[i]->name);
            for (auto link = first; link != last; ++link)
                if (!position_in(reached, *link->second))
                    reached.push_back(link->second);
        }
        is_sure &= std::ranges::all_of(reached, [](const ExprPtr& one) { return one->type != nullptr; });
        std::erase_if(reached, [&](const ExprPtr& one) { return !lies_on(one->name, side); });
        return reached;
    }

    /// The conjunct over the columns of one side; null if it cannot be put so. Only a test of keys alone changes sides.
    [[nodiscard]] ExprPtr moved_to(const ExprPtr& conjunct, Side side) const {
        Replacements replacements;
        bool is_sure = true;
        const bool stays = lies_on(conjunct, side);
        if (!stays && conjunct->function == "indexHint")
            return nullptr;
        for (const NameAndType& column : required_columns(*conjunct)) {
            if (!stays && !equal_.contains(column.name))
                return nullptr;
            if (lies_on(column.name, side))
                continue;
            const Conjuncts others =
                joined_.origins_.contains(column.name) ? equals_on(column, side, is_sure) : Conjuncts{};
            if (others.empty())
                return nullptr;
            replacements[column.name] = others.front();
        }
        const ExprPtr moved = replace_columns(conjunct, replacements, scope_);
        if (moved->function == "equals" && moved->arguments[0]->name == moved->arguments[1]->name)
            return nullptr;
        return is_sure
                   ? moved
                   : doubted(
                         moved,
                         "a condition passes through a JOIN only if its keys have one type, and one type is unknown");
    }

    /// What an OR over both sides implies for one: `(a AND x) OR (b AND y)` gives `a OR b`. Null if nothing.
    [[nodiscard]] ExprPtr implied_for(const ExprPtr& condition, Side side) const {
        if (lies_on(condition, side))
            return condition;
        if (condition->function != "and" && condition->function != "or")
            return nullptr;
        Conjuncts operands;
        for (const ExprPtr& operand : condition->arguments)
            operands.push_back(implied_for(operand, side));
        const bool lost_one = std::erase(operands, nullptr) != 0;
        if (operands.empty() || (lost_one && condition->function == "or"))
            return nullptr;
        return joined_by(condition->function, std::move(operands), scope_);
    }

    /// The sides that the join, as it is written, invents no rows for.
    [[nodiscard]] static std::array<bool, 2> written_sides(const Join& join) {
        if (join.strictness == JoinStrictness::semi)
            return {true, true};
        return {join.kind != JoinKind::right && join.kind != JoinKind::full,
                join.kind != JoinKind::left && join.kind != JoinKind::full};
    }

    /// `keeps[side]` says that the join invents no rows for that side, so that its own conditions may go below.
    void push(const Conjuncts& conjuncts, const std::array<bool, 2>& keeps, std::array<Conjuncts, 2>& below) const {
        for (const ExprPtr& conjunct : conjuncts) {
            const bool may_move = (keeps[left] && (keeps[right] || lies_on(conjunct, left))) ||
                                  (keeps[right] && lies_on(conjunct, right));
            for (const Side side : {left, right}) {
                ExprPtr pushed = may_move ? moved_to(conjunct, side) : nullptr;
                if (!pushed && keeps[side]) {
                    pushed = implied_for(conjunct, side);
                    if (const Join& join = joins_[right_ - 1];
                        pushed && (!written_sides(join)[side] || join.strictness != JoinStrictness::all))
                        pushed = doubted(pushed, unmodelled_push);
                }
                if (pushed)
                    below[side].push_back(std::move(pushed));
            }
        }
    }

    void find_equalities(bool is_inner) {
        equal_.clear();
        if (joins_[right_ - 1].strictness != JoinStrictness::asof)
            add_equalities(conditions_[right_ - 1]);
        if (is_inner)
            add_equalities(above_);
        for (size_t join = right_ - 1; is_inner && join-- > 0 && joins_[join].kind == JoinKind::inner;)
            add_equalities(conditions_[join]);
    }

    /// Which sides the join invents no rows for, once the filter above is taken into account. Clears `is_sure` where
    /// that cannot be told.
    [[nodiscard]] std::array<bool, 2> kept_sides(const Join& join, bool& is_sure) const {
        std::array keeps = written_sides(join);
        for (const Side side : {left, right}) {
            const std::optional<bool> drops = keeps[side] ? false : drops_defaults(side);
            const bool converts = join.strictness == JoinStrictness::all || join.strictness == JoinStrictness::any;
            is_sure &= drops.has_value() && (converts || !*drops);
            keeps[side] |= drops.value_or(true);
        }
        return keeps;
    }

    /// ClickHouse splits a join at an OR over both sides, and keeps the keys beside a constant.
    [[nodiscard]] bool has_plain_condition(const Join& join) const {
        return std::ranges::none_of(conditions_[right_ - 1], [&](const ExprPtr& conjunct) {
            if (is_constant(conjunct))
                return join.on && join.on->is_call("and");
            return conjunct->function == "or" && !lies_on(conjunct, left) && !lies_on(conjunct, right);
        });
    }

    void pass_join() {
        const Join& join = joins_[right_ - 1];
        bool is_sure = join.kind != JoinKind::paste && has_plain_condition(join);
        const std::array<bool, 2> keeps = kept_sides(join, is_sure);
        const bool is_inner = keeps[left] && keeps[right];
        find_equalities(is_inner);
        std::array<Conjuncts, 2> below;
        std::array<Conjuncts, 2> from_on;
        push(above_, keeps, below);
        // A condition of ON stays on its side, and goes below only where no unmatched row is kept.
        for (const Side side : {left, right})
            for (const ExprPtr& conjunct : conditions_[right_ - 1])
                if (keeps[side == left ? right : left] && lies_on(conjunct, side))
                    from_on[side].push_back(conjunct);
        // A join that picks among matching rows is modelled only for its preserved side, and for tests of its keys.
        const bool takes_all = join.strictness == JoinStrictness::all;
        for (const Side side : {left, right}) {
            const bool is_preserved = join.kind == (side == left ? JoinKind::left : JoinKind::right);
            for (ExprPtr& conjunct : below[side])
                if (!is_sure || !(takes_all || is_preserved || moved_to(conjunct, side == left ? right : left)))
                    conjunct = doubted(conjunct, unmodelled_push);
            for (const ExprPtr& conjunct : from_on[side])
                below[side].push_back(is_sure && takes_all ? conjunct : doubted(conjunct, unmodelled_push));
        }
        above_ = std::move(below[left]);
        demands_[right_].conjuncts = std::move(below[right]);
    }

    const JoinedTable& joined_;
    const std::vector<Join>& joins_;
    const Scope& scope_;
    std::vector<Conjuncts> conditions_; ///< ON or USING, for each join.
    std::vector<SourceDemand> demands_;
    Conjuncts above_;                           ///< The filter on top of the current join.
    size_t right_ = 0;                          ///< The source that the current join adds.
    std::multimap<std::string, ExprPtr> equal_; ///< Pairs of columns that it holds equal, both ways.
};

TableDefinitionPtr table_of_columns(const SourceColumns& columns, const ExprContext& context) {
    TableDefinition table{.context = context};
    for (const SourceColumn& column : columns) {
        if (table.find_column(column.name) != nullptr)
            continue;
        add_column(table, column.type ? ColumnDefinition{column.name, column.type}
                                      : column_of_unknown_type(column.name, "Nothing",
                                                               Error::refused("its type is not known")));
    }
    return std::make_shared<const TableDefinition>(std::move(table));
}

JoinedTable::JoinedTable(const Select& select, const std::vector<SourceColumns>& sources, const ExprContext& context)
    : select_(select) {
    base_.columns.emplace();
    SourceColumns columns;
    // Of a source that is unknown, any name may be a column. Such a name yields to one that is sure.
    for (const bool typed : {true, false}) {
        for (size_t source = 0; source < sources.size(); ++source) {
            for (const SourceColumn& column : sources[source]) {
                if ((column.type != nullptr) != typed ||
                    !origins_.emplace(joined_name(source, column.name), Origin{source, column.name}).second)
                    continue;
                columns.push_back({joined_name(source, column.name), column.type});
                add_names(source, column);
            }
        }
    }
    base_.table = table_of_columns(columns, context);
    for (size_t join = 0; join < select.joins.size(); ++join)
        add_using_columns(join);
}

void JoinedTable::add_names(size_t source, const SourceColumn& column) {
    const TableSource& syntax = source_at(select_, source);
    const std::string qualifier = syntax.alias.empty() ? syntax.name : syntax.alias;
    const AstPtr reference = make_identifier(joined_name(source, column.name));
    const bool is_first = taken_.insert(column.name).second;
    const std::string name = is_first            ? column.name
                             : qualifier.empty() ? reference->text
                                                 : qualifier + '.' + column.name;
    base_.columns->push_back({name, reference, column.listed, qualifier});
    for (const std::string& other : {syntax.alias, syntax.name, syntax.database + '.' + syntax.name})
        if (!other.empty() && other != ".")
            base_.columns->push_back({other + '.' + column.name, reference, false});
}

void JoinedTable::add_using_columns(size_t join) {
    std::vector<NamedOutput>& names = *base_.columns;
    const JoinKind kind = select_.joins[join].kind;
    auto& pairs = using_pairs_.emplace_back();
    for (const AstPtr& column : select_.joins[join].using_columns) {
        const std::string right = joined_name(join + 1, column->alias.empty() ? column->text : column->alias);
        size_t source = 0;
        while (source <= join && !origins_.contains(joined_name(source, column->text)))
            ++source;
        if (source > join || !origins_.contains(right))
            continue;
        const auto bare = std::ranges::find(names, column->text, &NamedOutput::name);
        const bool was_joined =
            origins_.contains(bare->expression->text) && origins_.at(bare->expression->text).source <= join;
        const std::string left = was_joined ? bare->expression->text : joined_name(source, column->text);
        pairs.emplace_back(left, right);
        for (NamedOutput& name : names)
            name.listed &= name.expression->text != right || &name == &*bare;
        bare->expression = kind == JoinKind::full
                               ? make_function("firstNonDefault", {make_identifier(left), make_identifier(right)})
                               : make_identifier(kind == JoinKind::right ? right : left);
    }
}

std::vector<SourceDemand> JoinedTable::demands(const Query& query) const {
    return JoinPushDown(*this, query).run();
}

} // namespace parts
