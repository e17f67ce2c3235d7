import {
  patched,
  upsertSearchAttributes,
  workflowInfo,
  type WorkflowInterceptorsFactory,
  type WorkflowOutboundCallsInterceptor,
} from '@temporalio/workflow';
import { billsHeartbeats, HEARTBEAT_TIMEOUT_MS } from '../core/heartbeats.ts';
import { SEARCH_ATTRIBUTES } from '../core/temporal-names.ts';
import { leaveAtResetPoint } from './resets.ts';

/** Lets activities heartbeat rarely where that is billed. A replay does not compare timeouts, so it needs no patch. */
const heartbeatRarely: WorkflowOutboundCallsInterceptor = {
  scheduleActivity: (input, next) =>
    next({ ...input, options: { ...input.options, heartbeatTimeout: HEARTBEAT_TIMEOUT_MS.billed } }),
};

/** A closed execution keeps its search attributes for good, so one that hands over gives up its status. */
const handOverStatus: WorkflowOutboundCallsInterceptor = {
  continueAsNew(input, next) {
    const key = SEARCH_ATTRIBUTES.status;
    if (workflowInfo().typedSearchAttributes.get(key) && patched('hands-over-status'))
      upsertSearchAttributes([{ key, value: null }]);
    return next(input);
  },
};

export const interceptors: WorkflowInterceptorsFactory = () => ({
  inbound: [leaveAtResetPoint],
  outbound: [handOverStatus, ...(billsHeartbeats(workflowInfo().namespace) ? [heartbeatRarely] : [])],
});
