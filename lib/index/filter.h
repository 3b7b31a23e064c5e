#pragma once

#include "lib/index/expr_shapes.h"
#include "lib/index/inexact_causes.h"

namespace parts {

/// What a condition can be on some set of rows.
struct BoolMask {
    bool can_be_true = true;
    bool can_be_false = true;

    [[nodiscard]] BoolMask negated() const { return {can_be_false, can_be_true}; }
};

/// "notEquals" for "equals" and so on; empty if no function stands for the negation.
std::string_view opposite_function(std::string_view function);

/// A condition as ANDs and ORs of leaves, with every NOT pushed down into a leaf. Each index judges the leaves that
/// it understands.
class Filter {
public:
    struct Leaf {
        ExprPtr expression;
        bool negated = false;        ///< Where the function has no opposite to stand for its negation.
        bool is_alternative = false; ///< It stands somewhere below an OR.
    };

    /// The AND of `conjuncts`, which may be none.
    Filter(const std::vector<ExprPtr>& conjuncts, Scope scope,
           std::shared_ptr<InexactCauses> inexact = std::make_shared<InexactCauses>());

    [[nodiscard]] const std::vector<Leaf>& leaves() const { return leaves_; }
    [[nodiscard]] const Scope& scope() const { return scope_; }
    [[nodiscard]] InexactCauses& inexact() const { return *inexact_; }
    [[nodiscard]] bool has_disjunction() const { return has_disjunction_; }
    /// Whether it holds for more rows than the condition that it was made from.
    [[nodiscard]] bool is_widened() const { return is_widened_; }
    /// Whether some leaf reads a column that `expr` reads.
    [[nodiscard]] bool reads_column_of(const Expr& expr) const;
    /// Whether its constants alone make it false.
    [[nodiscard]] bool is_false() const;

    /// `judge` gives the verdict on a leaf, by its position and with its negation applied.
    [[nodiscard]] BoolMask evaluate(const std::function<BoolMask(size_t)>& judge) const {
        return evaluate(root_, judge);
    }
    /// Whether the leaves for which `is_known` holds can ever rule rows out.
    [[nodiscard]] bool can_exclude(const std::function<bool(size_t)>& is_known) const;
    /// The same as ClickHouse judges it before it uses an index, where it overlooks the NOT over a constant.
    [[nodiscard]] bool seems_to_exclude(const std::function<bool(size_t)>& is_known) const;

private:
    struct Node {
        enum class Kind : uint8_t { all, any, leaf } kind = Kind::all;
        size_t leaf = 0;
        std::vector<Node> children;
        bool is_negated_constant = false;
    };

    Node add(const ExprPtr& condition, bool negated);
    /// `ifNull(c, k) = v` as `c = v OR (c IS NULL AND k = v)`. The last test stays a leaf, which keys do not know.
    Node add_null_fallbacks(const Comparison& test);
    Node add_leaf(const ExprPtr& condition, bool negated);
    [[nodiscard]] static BoolMask evaluate(const Node& node, const std::function<BoolMask(size_t)>& judge,
                                           bool overlooks_not = false);

    Scope scope_;
    std::shared_ptr<InexactCauses> inexact_;
    std::vector<Leaf> leaves_;
    Node root_;
    bool has_disjunction_ = false;
    bool is_widened_ = false;
};

} // namespace parts
