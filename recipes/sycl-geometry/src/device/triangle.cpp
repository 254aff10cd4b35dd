#include "../geometry.hpp"

static geometry::Vector edge(geometry::Vector from, geometry::Vector to) {
    return {to.x - from.x, to.y - from.y, to.z - from.z};
}

float geometry::triangle_area(Vector a, Vector b, Vector c) { return length(cross(edge(a, b), edge(a, c))) / 2; }
