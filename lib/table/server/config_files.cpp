#include "lib/table/server/config_files.h"

#include "formats/base/error.h"

#include <algorithm>

namespace parts {
namespace {

constexpr uint64_t max_config_bytes = 64 << 20;

Error only_for_a_server(const std::string& what) {
    return Error::refused(what, "give " + std::string(preprocessed_config) + " from the server's data directory");
}

XmlElement read_config_file(const std::string& path) try {
    if (path.ends_with(".yaml") || path.ends_with(".yml"))
        throw only_for_a_server("a configuration in YAML cannot be read");
    return parse_xml(read_file(path, max_config_bytes));
} catch (const Error& error) {
    throw error.in(path);
}

/// Elements stand for the same thing if they agree in this.
auto merging_identity(const XmlElement& element) {
    auto attributes = element.attributes;
    for (const char* directive : {"replace", "remove", "incl", "from_env", "from_zk"})
        attributes.erase(directive);
    return std::pair(element.name, attributes);
}

void merge_elements(XmlElement& into, XmlElement from) {
    if (!from.text.empty()) {
        into.text = std::move(from.text);
        into.attributes.erase("from_env");
        into.attributes.erase("from_zk");
    }
    for (const auto& [name, value] : from.attributes)
        into.attributes[name] = value;
    // Each element of `into` is matched at most once, in order.
    std::multimap<decltype(merging_identity(into)), size_t> unmatched;
    for (size_t i = 0; i < into.children.size(); ++i)
        unmatched.emplace(merging_identity(into.children[i]), i);
    for (XmlElement& child : from.children) {
        const auto [same, end] = unmatched.equal_range(merging_identity(child));
        if (same == end) {
            into.children.push_back(std::move(child));
            continue;
        }
        XmlElement& older = into.children[same->second];
        unmatched.erase(same);
        if (child.attributes.contains("replace"))
            older = std::move(child);
        else
            merge_elements(older, std::move(child));
    }
    std::erase_if(into.children, [](const XmlElement& child) { return child.attributes.contains("remove"); });
}

std::vector<std::string> override_files(const std::string& path) {
    const std::string name = base_name(path);
    std::vector<std::string> files;
    for (const std::string& beside : {name.substr(0, name.rfind('.')) + ".d", std::string("conf.d")}) {
        const std::string directory = parent_path(path) + '/' + beside;
        if (!Storage().is_directory(directory))
            continue;
        for (const DirectoryEntry& entry : list_directory(directory))
            for (const char* extension : {".xml", ".conf", ".yaml", ".yml"})
                if (!entry.is_directory && entry.name.ends_with(extension) && !entry.name.starts_with('.'))
                    files.push_back(directory + '/' + entry.name);
    }
    std::ranges::sort(files);
    files.erase(std::ranges::unique(files).begin(), files.end());
    return files;
}

bool includes_elsewhere(const XmlElement& element) {
    return element.attributes.contains("incl") || element.name == "include" ||
           std::ranges::any_of(element.children, includes_elsewhere);
}

} // namespace

ServerConfig read_server_config(const std::string& path) try {
    XmlElement root = read_config_file(path);
    for (const std::string& file : override_files(path))
        merge_elements(root, read_config_file(file));
    // What a server has preprocessed keeps only the inclusions that led nowhere.
    if (root.find("include_from") != nullptr && !path.ends_with(preprocessed_config))
        for (const char* section : {"timezone", "merge_tree", "compression", "storage_configuration"})
            if (includes_elsewhere(root[section]))
                throw only_for_a_server("<" + std::string(section) + "> takes values from the file of <include_from>");
    return ServerConfig::parse(root);
} catch (const Error& error) {
    throw error.in(path);
}

} // namespace parts
