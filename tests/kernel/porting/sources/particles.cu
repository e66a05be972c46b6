// One step of particles between two walls, with structs in memory and as a parameter.
enum Wall { ABSORB, REFLECT };

struct Particle {
    float2 position;
    float velocity[2];
    bool alive;
    double age;
};

typedef struct {
    float dt, width;
    Wall wall;
} Settings;

__global__ void step(Particle* particles, const Settings settings) {
    Particle& p = particles[threadIdx.x];
    p.position.x += p.velocity[0] * settings.dt;
    p.position.y += p.velocity[1] * settings.dt;
    p.age += settings.dt;
    if (fabsf(p.position.x) <= settings.width) return;
    switch (settings.wall) {
    case ABSORB:
        p.alive = false;
        break;
    case REFLECT:
        p.velocity[0] *= -1;
        break;
    }
}
