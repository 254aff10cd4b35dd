#include "../geometry.hpp"

float geometry::dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

geometry::Vector geometry::cross(Vector a, Vector b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
