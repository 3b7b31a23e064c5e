#pragma once

#include "lib/schema/definition.h"
#include "lib/schema/expand_aliases.h"

#include <set>

namespace parts {

/// The function that stands for an item of an ARRAY JOIN clause.
constexpr std::string_view array_join_item = "arrayJoinItem";

struct NamedOutput {
    std::string name;
    AstPtr expression;
    bool listed = true;    ///< Whether `*` gives it.
    std::string qualifier; ///< In a JOIN, the source whose `name.*` gives it.
};

enum class SubqueryUse : uint8_t { scalar, set, exists };
/// What stands for a subquery in an expression.
using SubqueryResolver = std::function<AstPtr(const SelectPtr& query, SubqueryUse use)>;

/// IN and its variants, whose right side may name a table or a WITH query.
bool is_membership(const Ast& call);

/// CURRENT_DATE and the like, which need no parentheses.
bool is_clock_function(const std::string& name);

/// Replaces the names in one SELECT by expressions over the table's columns.
class NameResolver {
public:
    /// `source` is what a subquery or a JOIN provides, or null if the SELECT names the table.
    NameResolver(const Select& select, const TableDefinition& table, const std::vector<NamedOutput>* source,
                 const SubqueryResolver& subqueries);

    AstPtr resolve(const AstPtr& node);
    /// The items of a list, with its asterisks expanded.
    AstList resolve_all(const AstList& items);
    /// The same for the SELECT list.
    std::vector<NamedOutput> outputs();

    /// What ARRAY JOIN reads besides the expressions that have been resolved.
    [[nodiscard]] AstList array_items() const;
    [[nodiscard]] bool uses(const std::string& source_column) const { return used_.contains(source_column); }

private:
    void declare_aliases(const AstPtr& node);
    void declare_array_item(const AstPtr& item);
    void count_nodes(size_t count);
    void count_tree(const Ast& node);
    [[nodiscard]] std::string unqualified(const std::string& name) const;
    [[nodiscard]] std::string output_name(const Ast& column) const;
    [[nodiscard]] bool is_known(const std::string& name) const;
    [[nodiscard]] std::vector<std::string> source_names(bool only_listed, const std::string& qualifier = {}) const;
    AstPtr source_column(const std::string& name);
    AstPtr resolve_name(const AstPtr& node);
    AstPtr resolve_members(const AstPtr& node);
    AstPtr resolve_unaliased(const AstPtr& node);
    void expand_asterisk(const Ast& asterisk, std::vector<NamedOutput>& out);

    const Select& select_;
    const TableDefinition& table_;
    const std::vector<NamedOutput>* source_;
    const SubqueryResolver& subqueries_;
    AliasMap aliases_, provided_;
    std::set<std::string> expanding_, used_;
    std::vector<std::string> parameters_;
    /// For each item of ARRAY JOIN, the names that it provides: several for a Nested column.
    std::vector<std::vector<std::string>> array_names_;
    size_t nodes_ = 0, depth_ = 0;
};

} // namespace parts
