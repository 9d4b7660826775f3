#include <Matrix/Core>
