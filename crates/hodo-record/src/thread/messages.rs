//! What a thread keeps of the messages that it sends and receives.

use hodo_format::log::{Message, Note};
use hodo_format::record::Subject;

use super::Thread;

impl Thread {
    #[inline(always)]
    pub fn tally_quickly(&mut self, subject: Subject, amount: Option<u64>) -> Option<()> {
        self.meter.as_ref().filter(|_| self.up_to_date())?.tally_quickly(&self.tree, subject, amount)
    }

    pub fn tally(&mut self, subject: Subject, amount: Option<u64>) {
        self.counting();
        if let Some(meter) = &mut self.meter {
            meter.tally(&self.tree, subject, amount);
        }
    }

    pub fn note_message(&mut self, message: Message) {
        if let Some(meter) = self.meter.as_mut().filter(|meter| meter.tracing()) {
            // It may arrive before the call that sends it returns.
            let time = if message.is_sent { meter.last() } else { meter.now() };
            meter.trace(&self.tree, time, Note::Message(message));
        }
    }
}
