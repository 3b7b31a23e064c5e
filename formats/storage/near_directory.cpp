#include "formats/storage/near_directory.h"

#include "formats/base/context.h"

#include <fcntl.h>
#include <unistd.h>

namespace parts {

NearDirectory::NearDirectory(const std::string& path)
    : prefix_(path + '/'), descriptor_(open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
      outer_(Context::current().near_directory) {
    Context::current().near_directory = this;
}

NearDirectory::~NearDirectory() {
    Context::current().near_directory = outer_;
    if (descriptor_ >= 0)
        close(descriptor_);
}

NearDirectory::Way NearDirectory::to(const std::string& path) {
    for (const NearDirectory* near = Context::current().near_directory; near != nullptr; near = near->outer_) {
        if (near->descriptor_ < 0 || !path.starts_with(near->prefix_))
            continue;
        if (const size_t rest = path.find_first_not_of('/', near->prefix_.size()); rest != std::string::npos)
            return {near->descriptor_, &path[rest]};
    }
    return {AT_FDCWD, path.c_str()};
}

} // namespace parts
