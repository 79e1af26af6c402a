/**
 * NCCL's part of the call table. Its prototypes have only been added to since 2.18, so these rows are written by hand.
 * The hooks are in native/interpose/domains/nccl.
 */

/** Each call says where it stands, so that it can be placed whatever a trace lacks before it. */
const place = 'adds identity: opaque, rank: int, nranks: int, sequence: uint/64 volatile';
const placeValues = '&identity, &rank, &nranks, &sequence';
const buffers = 'sendbuff: pointer read, recvbuff: pointer written';
const datatype = 'datatype: enum:ncclDataType_t';
const op = 'op: enum:ncclRedOp_t';

function operation(name: string, params: string, kind: string, hook = 'count_collective(comm, stream'): string {
  return `${name}(${params}, comm: communicator, stream: stream) ${place}; before ${hook}, ${placeValues}); is operation=${kind} keeps=count`;
}

function ending(name: string, params: string, trait: string): string {
  return `${name}(${params}) ${place}; before describe_communicator(comm, ${placeValues})${params.includes('destroyed') ? ' end_communicator(comm)' : ''}; is slow ${trait}`;
}

const byId = 'adds identity: opaque; before begin_by_id(&comm, commId, rank, nranks, &identity); after find_handles()';
const child = 'adds identity: opaque, out rank: int, out nranks: int';
const childFound = 'after find_handles() describe_child(newcomm, &rank, &nranks)';

export const rows = `
ncclGetVersion(out version: int) distinct; is query
ncclGetUniqueId(out uniqueId: hash/1024) is slow
ncclCommInitRank(out comm: communicator created, nranks: int, commId: hash/1024, rank: int) ${byId}; is slow joins
ncclCommInitRankConfig(out comm: communicator created, nranks: int, commId: hash/1024, rank: int, config: opaque) ${byId}; is slow joins
ncclCommInitRankScalable(out comm: communicator created, nranks: int, rank: int, nId: int, in commId: hash/1024, config: opaque) ${byId}; is slow joins
ncclCommInitAll(comms: opaque, ndev: int, devlist: opaque) adds identity: opaque; before name_local(&identity); after add_local(comms, ndev, identity); is slow
ncclCommSplit(comm: communicator, color: int, key: int, out newcomm: communicator created, config: opaque) ${child}; before begin_split(comm, color, &newcomm, &identity); ${childFound}; is slow joins
ncclCommShrink(comm: communicator, excludeRanksList: opaque, excludeRanksCount: int, out newcomm: communicator created, config: opaque, shrinkFlags: flags) ${child}; before begin_shrink(comm, excludeRanksList, excludeRanksCount, &newcomm, &identity); ${childFound}; is slow joins
ncclCommGrow(comm: communicator, nRanks: int, in uniqueId: hash/1024, newRank: int, out newcomm: communicator created, config: opaque) ${child}; before begin_grow(comm, uniqueId, newRank, &newcomm, &identity); ${childFound}; is slow joins
ncclCommGetAsyncError(comm: communicator, out asyncError: enum:ncclResult_t) counted; after find_handles() log_first_error(comm, asyncError); is query
${ending('ncclCommFinalize', 'comm: communicator', 'leaves=closed')}
${ending('ncclCommDestroy', 'comm: communicator destroyed', 'leaves=closed')}
${ending('ncclCommAbort', 'comm: communicator destroyed', 'leaves=aborted')}
${ending('ncclCommRevoke', 'comm: communicator, revokeFlags: flags', 'leaves=aborted')}
ncclGroupStart() is setsThreadState group=start
ncclGroupEnd() after find_handles(); is group=end
ncclGroupSimulateEnd(simInfo: opaque) is group=discard
${operation('ncclAllReduce', `${buffers}, count: uint/64, ${datatype}, ${op}`, 'allReduce')}
${operation('ncclReduce', `${buffers}, count: uint/64, ${datatype}, ${op}, root: int`, 'reduce')}
${operation('ncclReduceScatter', `${buffers}, recvcount: uint/64, ${datatype}, ${op}`, 'reduceScatter')}
${operation('ncclBroadcast', `${buffers}, count: uint/64, ${datatype}, root: int`, 'broadcast')}
${operation('ncclBcast', `buff: pointer written, count: uint/64, ${datatype}, root: int`, 'broadcast')}
${operation('ncclAllGather', `${buffers}, sendcount: uint/64, ${datatype}`, 'allGather')}
${operation('ncclAlltoAll', `${buffers}, count: uint/64, ${datatype}`, 'allToAll')}
${operation('ncclGather', `${buffers}, count: uint/64, ${datatype}, root: int`, 'gather')}
${operation('ncclScatter', `${buffers}, count: uint/64, ${datatype}, root: int`, 'scatter')}
${operation('ncclSend', `sendbuff: pointer read, count: uint/64, ${datatype}, peer: int`, 'send', 'count_send(comm, peer, stream')}
${operation('ncclRecv', `recvbuff: pointer written, count: uint/64, ${datatype}, peer: int`, 'receive', 'count_receive(comm, peer, stream')}
`;

export const results: Readonly<Record<number, string>> = {
  0: 'ncclSuccess',
  1: 'ncclUnhandledCudaError',
  2: 'ncclSystemError',
  3: 'ncclInternalError',
  4: 'ncclInvalidArgument',
  5: 'ncclInvalidUsage',
  6: 'ncclRemoteError',
  7: 'ncclInProgress',
  8: 'ncclTimeout',
};

const resultMembers = Object.entries(results).map(([code, name]) => `${name.slice('nccl'.length)}=${code}`);

export const enums = `
ncclDataType_t nccl Int8=0 Uint8=1 Int32=2 Uint32=3 Int64=4 Uint64=5 Float16=6 Float32=7 Float64=8 Bfloat16=9 Float8e4m3=10 Float8e5m2=11
ncclRedOp_t nccl Sum=0 Prod=1 Max=2 Min=3 Avg=4
ncclResult_t nccl ${resultMembers.join(' ')}
`;

/** By ncclDataType_t. */
export const elementBytes: readonly number[] = [1, 1, 4, 4, 8, 8, 2, 4, 8, 2, 1, 1];

/** From here on, an operator is a handle that the process made, and means nothing in another. */
export const FIRST_CUSTOM_OPERATOR = 5;
