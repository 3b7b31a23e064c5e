#include "lib/table/server/config_files.h"

#include "formats/base/error.h"
#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "lib/table/server/compatibility.h"

#include <algorithm>

// Must agree with ClickHouse's ConfigProcessor.

namespace parts {
namespace {

constexpr uint64_t max_config_bytes = 64 << 20;
constexpr size_t max_inclusions = 10000;

Error only_for_a_server(const std::string& what) {
    return Error::refused(what, "give " + std::string(preprocessed_config) + " from the server's data directory");
}

bool has_extension(const std::string& path, std::initializer_list<std::string_view> extensions) {
    const std::string_view own = std::string_view(path).substr(std::min(path.rfind('.'), path.size()));
    return std::ranges::any_of(extensions, [&](std::string_view one) { return equal_ignoring_case(own, one); });
}

std::string read_config_text(const std::string& path) {
    if (has_extension(path, {".yaml", ".yml"}))
        throw only_for_a_server("a configuration in YAML cannot be read").in(path);
    return read_file(path, max_config_bytes);
}

XmlElement read_config_file(const std::string& path) try {
    return parse_xml(read_config_text(path));
} catch (const Error& error) {
    throw error.in(path);
}

/// Also within a section that had nothing to be merged into.
void drop_removed_elements(XmlElement& element) {
    std::erase_if(element.children, [](const XmlElement& child) { return child.attributes.contains("remove"); });
    std::ranges::for_each(element.children, drop_removed_elements);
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
}

std::vector<std::string> override_files(const std::string& path) {
    const std::string name = base_name(path);
    std::vector<std::string> files;
    for (const std::string& beside : {name.substr(0, name.rfind('.')) + ".d", std::string("conf.d")}) {
        const std::string directory = parent_path(path) + '/' + beside;
        if (!Storage().is_directory(directory))
            continue;
        for (const DirectoryEntry& entry : list_directory(directory))
            if (!entry.is_directory && !entry.name.starts_with('.') &&
                has_extension(entry.name, {".xml", ".conf", ".yaml", ".yml"}))
                files.push_back(directory + '/' + entry.name);
    }
    std::ranges::sort(files);
    files.erase(std::ranges::unique(files).begin(), files.end());
    return files;
}

/// Puts the elements of the <include_from> file in the places of `incl` attributes.
class Inclusions {
public:
    explicit Inclusions(XmlElement source) : source_(std::move(source)) {}

    void expand(XmlElement& parent, size_t depth = 0) {
        std::vector<XmlElement> waiting(std::make_move_iterator(parent.children.rbegin()),
                                        std::make_move_iterator(parent.children.rend()));
        std::vector<XmlElement> merged;
        parent.children.clear();
        while (!waiting.empty()) {
            XmlElement child = std::move(waiting.back());
            waiting.pop_back();
            const bool is_included = child.attributes.contains("incl");
            const XmlElement* found = is_included ? take_source_of(child, depth) : nullptr;
            if (is_included && child.name == "include") {
                if (found != nullptr && child.attributes.contains("merge"))
                    merged.push_back(*found);
                else if (found != nullptr)
                    waiting.insert(waiting.end(), found->children.rbegin(), found->children.rend());
            } else if (found != nullptr || !is_included || !child.attributes.contains("optional")) {
                if (found != nullptr)
                    fill(child, *found);
                expand(parent.children.emplace_back(std::move(child)), depth + 1);
            }
        }
        for (XmlElement& section : merged) {
            expand(section, depth + 1);
            merge_elements(parent, std::move(section));
        }
    }

private:
    static void fill(XmlElement& element, const XmlElement& source) {
        if (element.attributes.contains("replace"))
            element = {.name = element.name, .attributes = element.attributes};
        element.text += source.text;
        element.children.insert(element.children.end(), source.children.begin(), source.children.end());
        element.attributes.insert(source.attributes.begin(), source.attributes.end());
    }

    /// Null if the file has no such element, of which a server only warns.
    const XmlElement* take_source_of(XmlElement& element, size_t depth) {
        constexpr size_t max_depth = 100;
        if (++count_ > max_inclusions || depth > max_depth)
            throw only_for_a_server("the elements of <include_from> include each other too often");
        const std::string path = std::move(element.attributes.extract("incl").mapped());
        const XmlElement* found = &source_;
        for (size_t start = 0, end = 0; found != nullptr && start < path.size(); start = end + 1) {
            end = std::min(path.find('/', start), path.size());
            found = end == start ? found : found->find(path.substr(start, end - start));
        }
        return found;
    }

    XmlElement source_;
    size_t count_ = 0;
};

/// Where the file is not on this machine, the `incl` attributes stay, and matter only in what is used.
void expand_inclusions(XmlElement& root, const std::string& config_path) {
    const XmlElement* stated = root.find("include_from");
    if (stated == nullptr)
        return Inclusions(XmlElement()).expand(root);
    const std::string path =
        stated->text.starts_with('/') ? stated->text : parent_path(config_path) + '/' + stated->text;
    if (stated->attributes.empty() && !has_extension(path, {".yaml", ".yml"}) && Storage().file_size(path))
        Inclusions(read_config_file(path)).expand(root);
}

/// A server takes the attribute off an element that it has filled in. Where one remains, the element's own text holds.
void drop_unused_substitutions(XmlElement& element) {
    std::erase_if(element.children, [](const XmlElement& child) { return child.name == "include"; });
    if (element.name != "key" && element.name != "key_hex")
        for (const char* source : substitution_attributes)
            element.attributes.erase(source);
    std::ranges::for_each(element.children, drop_unused_substitutions);
}

XmlElement read_whole_tree(const std::string& path) {
    const std::string text = read_config_text(path);
    XmlElement root = parse_xml(text);
    if (real_path(parent_path(path)).ends_with(parent_path(preprocessed_config)) ||
        text.starts_with("<!-- This file was generated automatically."))
        drop_unused_substitutions(root);
    for (const std::string& file : override_files(path)) {
        merge_elements(root, read_config_file(file));
        drop_removed_elements(root);
    }
    expand_inclusions(root, path);
    return root;
}

/// Empty if the file is unavailable, as it often is for its passwords.
XmlElement read_users(const XmlElement& root, const std::string& config_path) {
    return try_or([&] { return read_whole_tree(parent_path(config_path) + '/' + users_file_name(root)); },
                  XmlElement());
}

} // namespace

ServerConfig read_server_config(const std::string& path) try {
    const XmlElement root = read_whole_tree(path);
    ServerConfig config = ServerConfig::parse(root);
    const std::vector<Setting> older = defaults_under_compatibility(root, read_users(root, path));
    config.merge_tree.insert(config.merge_tree.begin(), older.begin(), older.end());
    return config;
} catch (const Error& error) {
    throw error.in(path);
}

} // namespace parts
