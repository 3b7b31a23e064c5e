#include "lib/table/server/graphite_config.h"

#include "formats/base/text_scanner.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <sstream>

// Agrees with ClickHouse's Graphite::setGraphitePatternsFromConfig.

namespace parts {
namespace {

Error wrong_rollup(const std::string& cause) {
    return Error::refused(cause, "give the server's preprocessed_configs/config.xml with --config");
}

bool holds_rollup_rules(const XmlElement& section) {
    const auto is_rule = [](const XmlElement& rule) {
        return rule.find("function") != nullptr || rule.find("retention") != nullptr ||
               rule.name.ends_with("_column_name");
    };
    return std::ranges::any_of(section.children, is_rule);
}

bool is_filled_in_by_server(const XmlElement& element) {
    return element.attributes.contains("incl") || element.attributes.contains("from_env") ||
           element.attributes.contains("from_zk") || std::ranges::any_of(element.children, is_filled_in_by_server);
}

/// "name;b=2;a=1" stands for the paths "name?a=1&b=2", with any other tags among those.
std::string regexp_of_tag_list(const std::string& list) {
    std::vector<std::string> tags;
    std::istringstream words(list);
    for (std::string tag; std::getline(words, tag, ';');)
        if (!tag.empty())
            tags.push_back(tag);
    if (tags.empty())
        throw wrong_rollup("a tag_list is empty");
    const std::string other_tags = "(.*&)?";
    std::string start = "[?&]";
    if (tags.front().find('=') == std::string::npos) {
        start = '^' + tags.front() + "\\?";
        tags.erase(tags.begin());
        if (tags.empty())
            return start;
        start += other_tags;
    }
    std::ranges::sort(tags);
    return start + join(tags, '&' + other_tags) + "(&.*)?$";
}

GraphiteRetention read_retention(const XmlElement& retention) {
    const std::optional<uint32_t> age = parse_decimal<uint32_t>(retention["age"].text);
    const std::optional<uint32_t> precision = parse_decimal<uint32_t>(retention["precision"].text);
    if (!age || !precision || *precision == 0)
        throw wrong_rollup("a <retention> needs an <age> and a <precision> in seconds");
    return {*age, *precision};
}

GraphitePattern read_pattern(const XmlElement& rule) {
    GraphitePattern pattern{.regexp = rule["regexp"].text, .function = rule["function"].text};
    for (const XmlElement& child : rule.children) {
        if (child.name.starts_with("retention"))
            pattern.retentions.push_back(read_retention(child));
        else if (child.name != "regexp" && child.name != "function" && child.name != "rule_type")
            throw wrong_rollup("<" + child.name + "> is not known");
    }
    if (pattern.function.empty() && pattern.retentions.empty())
        throw wrong_rollup("a pattern has neither a <function> nor a <retention>");
    std::ranges::sort(pattern.retentions, std::greater(), &GraphiteRetention::age);
    const std::string& type = rule["rule_type"].text;
    if (type == "tag_list" && !pattern.regexp.empty())
        pattern.regexp = regexp_of_tag_list(pattern.regexp);
    if (type == "tagged" || type == "tag_list")
        pattern.paths = GraphitePattern::Paths::tagged;
    else if (type == "plain")
        pattern.paths = GraphitePattern::Paths::plain;
    else if (!type.empty() && type != "all")
        throw wrong_rollup("the rule_type " + type + " is not known");
    return pattern;
}

GraphiteRules read_rollup_rules(const XmlElement& section) try {
    if (is_filled_in_by_server(section))
        throw wrong_rollup("some of its values come from elsewhere");
    GraphiteRules rules;
    const std::map<std::string_view, std::string*> columns{{"path_column_name", &rules.path_column},
                                                           {"time_column_name", &rules.time_column},
                                                           {"value_column_name", &rules.value_column},
                                                           {"version_column_name", &rules.version_column}};
    for (const XmlElement& child : section.children) {
        if (child.name.starts_with("pattern"))
            rules.patterns.push_back(read_pattern(child));
        else if (columns.contains(child.name))
            *columns.at(child.name) = child.text;
        else if (child.name != "default")
            throw wrong_rollup("<" + child.name + "> is not known");
    }
    if (const XmlElement* last = section.find("default"))
        rules.patterns.push_back(read_pattern(*last));
    return rules;
} catch (Error& error) {
    error.cause = "the rollup rules in <" + section.name + "> cannot be used: " + error.cause;
    return {.obstacle = error};
}

} // namespace

std::map<std::string, std::shared_ptr<const GraphiteRules>> graphite_sections(const XmlElement& root) {
    std::map<std::string, std::shared_ptr<const GraphiteRules>> sections;
    for (const XmlElement& section : root.children)
        if (holds_rollup_rules(section))
            sections.emplace(section.name, std::make_shared<const GraphiteRules>(read_rollup_rules(section)));
    return sections;
}

} // namespace parts
