#include "lib/index/key_condition.h"

#include "lib/expr/calendar.h"
#include "lib/expr/operand.h"
#include "lib/index/expr_shapes.h"
#include "lib/index/z_order.h"

#include <algorithm>

namespace parts {
namespace {

enum class Constraint : uint8_t { none, range, point };

/// Nothing if the atom's values need not lie side by side in the key.
std::optional<Constraint> constraint_of(const KeyOperand& operand, bool is_point) {
    for (const ExprPtr& function : operand.functions) {
        const Monotonicity shape = known_monotonicity(*function);
        if (!shape.always)
            return std::nullopt;
        is_point &= shape.strict;
    }
    return is_point ? Constraint::point : Constraint::range;
}

/// A comparison does not wrap a date that lies outside DateTime's years, as a cast would.
KeyValue mapped_end(const Expr& function, const KeyValue& end, const Column& value) {
    constexpr KeyValue::Integer last_whole_day = 49709;
    const bool widens_date =
        function.function == "CAST" && is_date(*value.type) && bare_type(function.type)->id == TypeId::DateTime;
    if (widens_date && (end.integer() <= 0 || end.integer() > last_whole_day))
        return KeyValue::of_integer(end.integer() <= 0 ? 0 : (last_whole_day + 1) * seconds_per_day);
    return KeyValue::of(apply_call(function, value));
}

} // namespace

KeyCondition::KeyCondition(const Filter& filter, std::vector<ExprPtr> key, KeyUse use)
    : filter_(filter), key_(std::move(key)), use_(use) {
    for (const Filter::Leaf& leaf : filter.leaves())
        atoms_.push_back(filter.inexact().attempt(
            KeyAtom{}, [&] { return make_key_atom(leaf, key_, use, filter.scope().context); }));
    if (use != KeyUse::points)
        add_curve_atoms();
    note_unmodelled_columns();
}

void KeyCondition::note_unmodelled_columns() const {
    for (const ExprPtr& column : key_) {
        if (column->kind == ExprKind::opaque && filter_.reads_column_of(*column))
            filter_.inexact().add(column->obstacle);
        const bool is_unmodelled_curve =
            column->function == "hilbertEncode" || (is_z_order(*column) && filter_.has_disjunction());
        if (is_unmodelled_curve && filter_.reads_column_of(*column))
            filter_.inexact().add("this search of the curve " + column->name + " is not modelled");
        if (use_ == KeyUse::points && filter_.reads_column_of(*column) &&
            find_node(column, [](const Expr& node) { return node.is_call("getSubcolumn"); }))
            filter_.inexact().add("the min-max of a subcolumn in the partition key is not evaluated");
    }
}

void KeyCondition::add_curve_atoms() {
    const auto curve = std::ranges::find_if(key_, [](const ExprPtr& column) { return is_z_order(*column); });
    for (size_t leaf = 0; curve != key_.end() && leaf < atoms_.size(); ++leaf) {
        KeyAtom atom = make_key_atom(filter_.leaves()[leaf], (*curve)->arguments, use_, filter_.scope().context);
        if (knows_leaf(leaf) || atom.kind != KeyAtom::Kind::range || atom.negated ||
            !atom.operands.front().functions.empty())
            continue;
        atom.operands.front().column += key_.size();
        atom.relaxed = true;
        atoms_[leaf] = std::move(atom);
        curve_ = static_cast<size_t>(curve - key_.begin());
    }
}

bool KeyCondition::meets_curve(const KeyBox& box, size_t loaded) const {
    const auto code = [](const KeyValue& end, uint64_t unbounded) {
        return end.is_integer() ? static_cast<uint64_t>(std::clamp<KeyValue::Integer>(end.integer(), 0, UINT64_MAX))
                                : unbounded;
    };
    KeyBox extended = box;
    extended.resize(key_.size() + 2);
    const KeyRange& stretch = box[*curve_];
    return any_rectangle(
        code(stretch.left, 0), code(stretch.right, UINT64_MAX), [&](const KeyRange& x, const KeyRange& y) {
            extended[key_.size()] = x;
            extended[key_.size() + 1] = y;
            return filter_.evaluate([&](size_t leaf) { return judge_leaf(leaf, extended, loaded); }).can_be_true;
        });
}

bool KeyCondition::is_useless() const {
    return !filter_.seems_to_exclude([this](size_t leaf) { return knows_leaf(leaf); });
}

bool KeyCondition::is_exact() const {
    return !filter_.is_widened() && std::ranges::none_of(atoms_, [](const KeyAtom& atom) {
        return atom.kind == KeyAtom::Kind::unknown || atom.relaxed || atom.listed > 1;
    });
}

bool KeyCondition::applies_functions() const {
    return std::ranges::any_of(atoms_, [](const KeyAtom& atom) {
        return std::ranges::any_of(atom.operands, [](const KeyOperand& operand) { return !operand.functions.empty(); });
    });
}

bool KeyCondition::maps_constants() const {
    return std::ranges::any_of(atoms_, &KeyAtom::maps_constant);
}

bool KeyCondition::selects_one_run() const {
    // A NOT that stays an operator rules it out, even over a leaf that the key does not know.
    const auto keeps_not = [](const Filter::Leaf& leaf) {
        return leaf.negated || leaf.expression->function == "notLike";
    };
    if (curve_ || filter_.has_disjunction() || std::ranges::any_of(filter_.leaves(), keeps_not))
        return false;
    std::vector<Constraint> constraints(key_.size(), Constraint::none);
    for (const KeyAtom& atom : atoms_) {
        if (atom.kind == KeyAtom::Kind::unknown)
            continue;
        const bool is_set = atom.kind == KeyAtom::Kind::set;
        if (atom.negated || atom.kind == KeyAtom::Kind::never || (is_set && atom.listed != 1))
            return false;
        for (const KeyOperand& operand : atom.operands) {
            const auto constraint = constraint_of(operand, is_set || atom.range.is_point());
            if (!constraint)
                return false;
            constraints[operand.column] = std::max(constraints[operand.column], *constraint);
        }
    }
    auto rest = std::ranges::find_if(constraints, [](Constraint c) { return c != Constraint::point; });
    rest += rest == constraints.end() ? 0 : 1;
    return std::all_of(rest, constraints.end(), [](Constraint c) { return c == Constraint::none; });
}

std::optional<KeyRange> KeyCondition::range_of(const KeyOperand& operand, const KeyBox& box) const {
    return filter_.inexact().attempt(std::optional<KeyRange>(),
                                     [&] { return mapped_range(operand, box[operand.column]); });
}

std::optional<KeyRange> KeyCondition::mapped_range(const KeyOperand& operand, KeyRange range) const {
    for (const ExprPtr& function : operand.functions) {
        const TypePtr type = bare_type(variable_argument(*function)->type);
        const bool has_left = !range.left.is_infinite();
        const bool has_right = !range.right.is_infinite();
        const Column left = has_left ? range.left.to_column(type) : Column();
        const Column right = has_right ? range.right.to_column(type) : Column();
        Monotonicity shape{.monotonic = true};
        if (replaces_null(*function))
            shape.monotonic = !range.right.is_null();
        else if (use_ != KeyUse::points)
            shape = known_monotonicity(*function, {has_left ? &left : nullptr}, {has_right ? &right : nullptr},
                                       use_ == KeyUse::min_max);
        if (!shape.monotonic)
            return std::nullopt;
        if (has_left)
            range.left = mapped_end(*function, range.left, left);
        if (has_right)
            range.right = mapped_end(*function, range.right, right);
        range.left_closed |= has_left;
        range.right_closed |= has_right;
        if (!shape.increasing)
            range.mirror();
    }
    return range;
}

BoolMask KeyCondition::judge_set(const KeyAtom& atom, const KeyBox& box, size_t loaded) const {
    if (atom.members.empty() && atom.operands.front().column >= loaded)
        return {};
    std::vector<KeyRange> ranges;
    for (const KeyOperand& operand : atom.operands) {
        const KeyRange& stored = box[operand.column];
        const bool is_free = operand.column >= loaded && stored.left.is_infinite() && stored.right.is_infinite();
        const auto range = is_free ? KeyRange::whole(true) : range_of(operand, box);
        if (!range)
            return {};
        ranges.push_back(*range);
    }
    // Members are compared with a corner of the box element by element, and an open end settles a tie.
    const auto is_outside = [&](const std::vector<KeyValue>& member, bool left) {
        for (size_t i = 0; i < ranges.size(); ++i) {
            const auto order = compare(member[i], left ? ranges[i].left : ranges[i].right);
            if (order != 0 || !(left ? ranges[i].left_closed : ranges[i].right_closed))
                return left ? order <= 0 : order >= 0;
        }
        return false;
    };
    const auto first = std::ranges::partition_point(atom.members, [&](const auto& m) { return is_outside(m, true); });
    const auto last = std::ranges::partition_point(atom.members, [&](const auto& m) { return !is_outside(m, false); });
    const bool is_point = std::ranges::all_of(ranges, [](const KeyRange& range) { return range.left == range.right; });
    return {first < last, !is_point || first >= last};
}

BoolMask KeyCondition::judge_leaf(size_t leaf, const KeyBox& box, size_t loaded) const {
    const KeyAtom& atom = atoms_[leaf];
    BoolMask verdict;
    if (atom.kind == KeyAtom::Kind::never) {
        verdict.can_be_true = false;
    } else if (atom.kind == KeyAtom::Kind::set) {
        verdict = judge_set(atom, box, loaded);
    } else if (atom.kind == KeyAtom::Kind::range && atom.operands.front().column < box.size()) {
        if (const auto range = range_of(atom.operands.front(), box))
            verdict = {atom.range.meets(*range), !atom.range.contains(*range)};
    }
    verdict.can_be_false |= atom.relaxed;
    return atom.negated ? verdict.negated() : verdict;
}

BoolMask KeyCondition::judge(const KeyBox& box, size_t loaded) const {
    if (curve_)
        return {meets_curve(box, loaded), true};
    return filter_.evaluate([&](size_t leaf) { return judge_leaf(leaf, box, loaded); });
}

size_t count_leading_columns(const Filter& filter, const std::vector<ExprPtr>& key) {
    const auto is_free = [&](const ExprPtr& column) { return KeyCondition(filter, {column}).is_useless(); };
    return static_cast<size_t>(std::ranges::find_if(key, is_free) - key.begin());
}

KeyBox box_between_rows(std::vector<Column> least_and_greatest) {
    KeyBox box;
    for (Column& ends : least_and_greatest) {
        const auto shared = std::make_shared<const Column>(std::move(ends));
        box.push_back({KeyValue::of(shared, 0), KeyValue::of(shared, 1), true, true});
    }
    return box;
}

} // namespace parts
