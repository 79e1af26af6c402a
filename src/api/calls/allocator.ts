/**
 * What a caching allocator does with the memory that it got from CUDA. These rows are written by hand.
 *
 * `size` is what the block takes up, which depends on what happened to be free. Where the allocator does not tell a
 * block's stream, `requested` is 0, and `stream` and `pool` mean nothing. `pool` is 0 for the allocator's ordinary pools.
 * `deferred` is 1 where record_stream keeps the block from reuse until the events recorded just before have passed.
 *
 * The last three are the regions of NVTX's memory extension. A resized one takes the place of the old, which is not freed.
 */
export const allocatorRows = `
blockAlloc(address: pointer created, size: size volatile, requested: size, stream: stream, device: device, pool: opaque) is allocates carves outlivesContext category=memory
blockFree(address: pointer destroyed, size: size volatile, deferred: uint) is carves category=memory
blockOutOfMemory(size: size, stream: stream, device: device, allocated: size volatile, reserved: size volatile, deviceFree: size volatile) is allocates category=memory
blockRegister(address: pointer created, size: size) is allocates carves outlivesContext category=memory
blockResize(address: pointer created, size: size) is allocates carves outlivesContext category=memory
blockUnregister(address: pointer destroyed, size: size) is carves category=memory
`;
