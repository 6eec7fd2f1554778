export { Locks } from "./locks";
export { PendingNotice } from "./pending-notice";
export { ProposalsProvider } from "./provider";
export { ReplyProposals } from "./reply-proposals";
