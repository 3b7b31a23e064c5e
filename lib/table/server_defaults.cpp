#include "lib/table/server_defaults.h"

#include "formats/base/try_or.h"
#include "lib/table/load_definition.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <cmath>

namespace parts {
namespace {

std::vector<Setting> defaults_for(const ServerConfig& config, bool is_replicated) {
    std::vector<Setting> defaults = config.merge_tree;
    if (is_replicated)
        defaults.insert(defaults.end(), config.replicated_merge_tree.begin(), config.replicated_merge_tree.end());
    return defaults;
}

TableDefinitionPtr load_with_defaults(const FoundTable& table, const StoredFile& file, const ServerConfig& config,
                                      BindOptions options) {
    options.server_defaults = defaults_for(config, false);
    TableDefinitionPtr definition = load_definition(table, file, options);
    if (!definition->engine.replicated || config.replicated_merge_tree.empty())
        return definition;
    options.server_defaults = defaults_for(config, true);
    return load_definition(table, file, options);
}

/// Null if there is none that can be used, which is a reason to give one.
TableDefinitionPtr load_server_definition(const FoundTable& table, const ServerConfig& config,
                                          const BindOptions& options) try {
    const StoredFile& file = table.server_definition_file;
    return file.path.empty() ? nullptr : load_with_defaults(table, file, config, options);
} catch (const Error&) {
    return nullptr;
}

uint64_t active_bytes(const FoundTable& table) {
    uint64_t bytes = 0;
    for (const FoundPart& part : table.parts)
        if (part.state == PartState::active)
            bytes += try_or([&] { return part.place.storage.directory_size(part.place.directory); }, uint64_t{0});
    return bytes;
}

void add_compression_rules(TableSnapshot& table, const std::vector<CompressionCase>& cases) {
    const bool needs_size = std::ranges::any_of(cases, [](const auto& rule) { return rule.min_share_of_table > 0; });
    const auto table_bytes = static_cast<double>(needs_size ? active_bytes(table) : 0);
    auto definition = std::make_shared<TableDefinition>(*table.definition);
    for (const CompressionCase& rule : cases) {
        const double share = rule.min_share_of_table > 0 ? std::min(rule.min_share_of_table, 2.0) : 0;
        definition->compression_rules.push_back(
            {std::max(rule.min_part_bytes, static_cast<uint64_t>(std::ceil(share * table_bytes))), rule.codec});
    }
    table.definition = std::move(definition);
}

void add_rollup_rules(TableSnapshot& table, const ServerConfig& config) {
    const auto section = config.rollups.find(table.definition->engine.rollup_section);
    if (section == config.rollups.end())
        return;
    auto definition = std::make_shared<TableDefinition>(*table.definition);
    definition->engine.rollup = section->second;
    table.definition = std::move(definition);
    table.configured.push_back("the rollup rules of <" + section->first + ">");
}

/// The names of those that the program follows and the table does not set itself.
std::vector<std::string> defaults_in_effect(const TableDefinition& table, const ServerConfig& config) {
    std::vector<std::string> names;
    for (const Setting& setting : defaults_for(config, table.engine.replicated))
        if (TableSettings::follows(setting.name) && std::ranges::count(names, setting.name) == 0 &&
            std::ranges::count(table.syntax.settings, setting.name, &Setting::name) == 0)
            names.push_back(setting.name);
    return names;
}

} // namespace

void bind_with_server_defaults(TableSnapshot& table, const ServerView& server, const OpenOptions& opening) {
    const ServerConfig& config = server.config();
    BindOptions options = opening.bind;
    table.config_file = server.config_file();
    if (!options.context.timezone.empty()) {
        table.zone_source = ZoneSource::given;
    } else if (!config.timezone.empty()) {
        table.zone_source = ZoneSource::configured;
        options.context.timezone = config.timezone;
    }
    table.context = options.context;
    if (table.definition_file.path.empty()) {
        table.unknowns.push_back(
            {Fact::definition,
             Error::usage("the table's definition is needed, and no metadata directory above this path holds it",
                          "pass --schema FILE with the output of SHOW CREATE TABLE")
                 .in(table.directory)});
        return;
    }
    table.server_definition = load_server_definition(table, config, options);
    // Where the parts lie is the server's to say.
    if (const TableDefinitionPtr& own = table.server_definition)
        options.settings.insert(options.settings.begin(),
                                {{"storage_policy", own->settings.storage_policy}, {"disk", own->settings.disk}});
    options.is_confirmed = !table.has_given_definition || table.server_definition || opening.trusts_schema;
    try {
        table.definition = load_with_defaults(table, table.definition_file, config, options);
    } catch (const Error& error) {
        if (table.has_given_definition)
            throw;
        table.definition = nullptr;
        table.unknowns.push_back({Fact::definition, error});
    }
}

void finish_server_defaults(TableSnapshot& table, const TableOrigin& origin) {
    const ServerConfig& config = origin.server->config();
    if (const std::optional<Error>& fault = origin.server->config_fault()) {
        table.config_fault = Error::refused("the server's configuration is not used: " + fault->cause,
                                            "give a copy that can be used with --config")
                                 .in(fault->file);
        table.unknowns.push_back({Fact::server_state, *table.config_fault});
    }
    if (table.config_file.empty())
        return;
    if (table.zone_source == ZoneSource::configured)
        table.configured.push_back("the time zone " + config.timezone);
    if (table.definition) {
        if (const std::vector<std::string> names = defaults_in_effect(*table.definition, config); !names.empty())
            table.configured.push_back("the default of " + join(names));
        if (!config.compression.empty() && table.definition->settings.default_compression_codec.empty()) {
            add_compression_rules(table, config.compression);
            table.configured.push_back(counted(config.compression.size(), "compression rule"));
        }
        add_rollup_rules(table, config);
    }
    std::vector<std::string> disks;
    for (const Disk* disk : origin.disks)
        if (config.disks.contains(disk->name) && !config.disks.at(disk->name).is_declared_by_table)
            disks.push_back(disk->name);
    if (!disks.empty())
        table.configured.push_back((disks.size() == 1 ? "the disk " : "the disks ") + join(disks));
    if (table.is_encrypted() && !config.keys.empty() && (origin.disks.empty() || !disks.empty()))
        table.configured.emplace_back("encryption keys");
}

} // namespace parts
