#pragma once

#include "lib/rewrite/rewrite_table.h"
#include "lib/scan/bound_scan.h"
#include "lib/scan/zone_uses.h"

namespace parts {

/// Turns the rows of one table into those of another, as INSERT SELECT does with columns matched by name.
class Conversion {
public:
    /// Refuses to lose a column that the options do not name. Both definitions outlive the conversion.
    Conversion(const TableDefinition& source, const TableDefinition& target, const RewriteOptions& options,
               std::vector<std::string>& notices);

    /// What to read from the source. The block given to `convert` has these, in this order.
    [[nodiscard]] const std::vector<NamedSql>& inputs() const { return inputs_; }
    /// Binds the steps, once the types of the inputs are known.
    void bind(const std::vector<NameAndType>& inputs);
    /// Whether a value can grow, so that the size of a batch says little of its result's.
    [[nodiscard]] bool computes() const { return computes_; }
    /// Those of the scan that gives the inputs, of the steps and of the new parts, all as expressions over the source.
    [[nodiscard]] ZoneUses zone_uses(const BoundScan& scan) const;

    /// The target's stored columns, in its order. Refuses a value that does not convert or breaks a constraint, and one
    /// that changes without an assignment.
    [[nodiscard]] Block convert(Block input) const;

private:
    struct Step {
        std::string name;
        ExprPtr value;
    };
    void add_step(const ColumnDefinition& column, const std::vector<NameAndType>& inputs,
                  std::vector<std::string>& path);
    [[nodiscard]] ExprPtr converted(const NameAndType& input, const ColumnDefinition& column) const;

    const TableDefinition& target_;
    std::vector<NamedSql> inputs_;
    std::vector<std::string> copied_;     ///< The columns whose values must stay as they are.
    std::vector<std::string> recomputed_; ///< The MATERIALIZED ones that must come out as the source stores them.
    std::vector<Step> steps_;             ///< Each after those that it reads.
    std::vector<Step> constraints_;
    bool computes_ = false;
};

} // namespace parts
